"""LightField as pythonnet shows it: strict about integer types, and blocking in Capture."""

import threading
from collections import defaultdict
from types import SimpleNamespace

N_BANDS = 1340
GRATINGS = ["[500nm,1200][0][0]", "[800nm,600][1][0]"]
EXPOSURE, CENTRE, GRATING = (
    "ShutterTimingExposureTime",
    "GratingCenterWavelength",
    "GratingSelected",
)
COMBINED = "OnlineProcessingFrameCombinationFramesCombined"


class Int32(int):
    pass


class Int64(int):
    pass


class _Names:
    def __getattr__(self, name):
        return name


class Experiment:
    IsReadyToRun, IsRunning = True, False

    def __init__(self):
        self.values = {EXPOSURE: 100.0, CENTRE: 860.0, GRATING: GRATINGS[0], COMBINED: Int64(4)}
        self.values.update(SensorTemperatureReading=-70.0, SensorTemperatureStatus="Locked")
        self.height = 1
        self.n_undisposed = self.n_programs = 0
        self._stop = threading.Event()

    @property
    def SystemColumnCalibration(self):
        return [self.values[CENTRE] + 0.1 * (column - 670) for column in range(N_BANDS)]

    def Load(self, name):
        return name == "raman"

    def Exists(self, setting):
        return setting in self.values

    def GetValue(self, setting):
        return self.values[setting]

    def SetValue(self, setting, value):
        if type(value) is not type(self.values[setting]):
            raise TypeError(f"{setting} takes {type(self.values[setting]).__name__}")
        self.values[setting] = min(value, 1400.0) if setting == CENTRE else value

    def GetCurrentCapabilities(self, setting):
        return iter({GRATING: GRATINGS}[setting])

    def Stop(self):
        self._stop.set()

    def Capture(self, n_frames):
        assert type(n_frames) is Int32
        self._stop.clear()
        if self._stop.wait(n_frames * self.values[EXPOSURE] / 1000):
            return None
        self.n_undisposed += 1
        return SimpleNamespace(GetFrame=self._frame, Dispose=self._dispose)

    def _frame(self, region, number):
        assert region == 0
        data = [self.values[COMBINED] * (50_000 + number)] * (N_BANDS * self.height)
        return SimpleNamespace(Width=N_BANDS, Height=self.height, GetData=lambda: data)

    def _dispose(self):
        self.n_undisposed -= 1


def modules(experiment):
    references = []

    class Automation:
        def __init__(self, visible, options):
            assert len(references) >= 3
            experiment.n_programs += 1
            self.LightFieldApplication = SimpleNamespace(Experiment=experiment)

        def Dispose(self):
            experiment.n_programs -= 1

    settings = ("Camera", "Experiment", "Spectrometer")
    add_ins = SimpleNamespace(**{f"{kind}Settings": _Names() for kind in settings})
    add_ins.SensorTemperatureStatus = _Names()
    return {
        "clr": SimpleNamespace(AddReference=references.append),
        "System": SimpleNamespace(String=str, Int32=Int32, Int64=Int64),
        "System.Collections.Generic": SimpleNamespace(List=defaultdict(lambda: list)),
        "PrincetonInstruments.LightField.AddIns": add_ins,
        "PrincetonInstruments.LightField.Automation": SimpleNamespace(Automation=Automation),
    }
