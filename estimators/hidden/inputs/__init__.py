"""A user's features and times, as scaled points and as cascades on a grid."""
