from .files.networks import read_network as read_network
