from .files.arrivals import read_arrivals as read_arrivals
from .files.networks import read_network as read_network
from .networks.barabasi_albert import BarabasiAlbert as BarabasiAlbert
from .networks.erdos_renyi import ErdosRenyi as ErdosRenyi
from .plots.network import draw_network as draw_network
from .plots.network import draw_outbreak as draw_outbreak
from .spreading.rumour import Outbreak as Outbreak
from .spreading.rumour import simulate as simulate
