"""The SALT fit."""
