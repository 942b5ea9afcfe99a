from .classify.lda_svm import LdaSvm as LdaSvm
from .classify.pca_lda import PcaLda as PcaLda
from .errors import RamanScoutError as RamanScoutError
from .formats.model_file import load_model as load_model
from .formats.model_file import save_model as save_model
from .formats.reading import read as read
from .sampling.registry import make_sampler as make_sampler
from .spectra.cosmic_rays import despike as despike
from .spectra.dataset import Spectra as Spectra
from .spectra.preprocessing import Preprocessing as Preprocessing

__version__: str
