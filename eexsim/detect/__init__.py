"""The one detection path, for real and injected light curves alike."""
