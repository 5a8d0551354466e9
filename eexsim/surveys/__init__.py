"""Survey logs, cadence plans and cameras: when, and how deep, each position was observed."""
