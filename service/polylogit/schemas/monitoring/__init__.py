"""What the monitor keeps of training, and what it and a comparison answer."""
