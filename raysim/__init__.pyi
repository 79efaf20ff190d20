from .files.networks import read_network as read_network
from .networks.barabasi_albert import BarabasiAlbert as BarabasiAlbert
from .networks.erdos_renyi import ErdosRenyi as ErdosRenyi
from .spreading.rumour import Outbreak as Outbreak
from .spreading.rumour import simulate as simulate
