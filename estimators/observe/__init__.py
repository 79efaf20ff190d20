"""What was seen of an outbreak, and how a sweep draws that."""
