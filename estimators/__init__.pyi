from .errors import InputError as InputError
from .graph.convert import as_network as as_network
from .graph.network import Network as Network
from .source.locate import Location as Location
from .source.locate import locate as locate
