from .classify.lda_svm import LdaSvm as LdaSvm
from .classify.pca_lda import PcaLda as PcaLda
from .errors import RamanScoutError as RamanScoutError
from .formats.exports import export as export
from .formats.model_file import load_model as load_model
from .formats.model_file import save_model as save_model
from .formats.reading import read as read
from .formats.reading import to_raman_shift as to_raman_shift
from .formats.regions import read_regions as read_regions
from .formats.sampler_file import load_sampler_model as load_sampler_model
from .formats.scan_file import open_scan as open_scan
from .report.html import write_report as write_report
from .sampling.registry import make_sampler as make_sampler
from .scan.running import resume_scan as resume_scan
from .scan.running import run_scan as run_scan
from .spectra.cosmic_rays import despike as despike
from .spectra.dataset import Spectra as Spectra
from .spectra.preprocessing import Preprocessing as Preprocessing

__version__: str
