"""SI, SIR and SEIR epidemics in continuous time, with any laws of delay."""
