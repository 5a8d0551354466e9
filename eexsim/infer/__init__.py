"""From tables of detections and injections to efficiencies, rates and population tests."""
