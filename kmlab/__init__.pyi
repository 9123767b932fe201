from . import choose as choose
from . import datasets as datasets
from . import lessons as lessons
from . import lloyd as lloyd
from . import metrics as metrics
from . import plots as plots
from . import proof as proof
from . import seeding as seeding
from . import shapes as shapes
from . import tables as tables
from . import trials as trials
from . import tutorials as tutorials
from . import widgets as widgets
from .choose import choose_k as choose_k
from .estimator import KMeans as KMeans
from .fit import kmeans as kmeans
from .proof import prove as prove
from .recording import record as record
from .report import write_report as write_report
from .result import Fit as Fit
from .segments import cluster as cluster
from .segments import load as load
from .trimmed import trimmed_kmeans as trimmed_kmeans

__version__: str
