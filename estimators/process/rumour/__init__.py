"""The rumour model of Paluch, Suchecki and Hołyst, in discrete steps."""
