"""Source locators: score every node as the origin of a rumour, from observers' arrival times."""
