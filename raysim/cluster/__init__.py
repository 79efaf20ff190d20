"""Everything that touches Ray. No other subpackage imports it."""
