"""WinSpec32 as its manual and its users describe it, awkward parts included.

Methods give what pywin32 would: the result, then any output arguments.
"""

import struct
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

NAMES = [
    "EXP_EXPOSURE",
    "EXP_ACCUMS",
    "EXP_SEQUENTS",
    "EXP_RUNNING",
    "EXP_ACTUAL_TEMP",
    "EXP_TEMP_STATUS",
    "EXP_SHUTTER_CONTROL",
    "EXP_TIMING_MODE",
    "EXP_XDIMDET",
    "EXP_YDIMDET",
    "EXP_USEROI",
    "EXP_AUTOSAVE",
    "EXP_OVERWRITECONFIRM",
    "DM_NUMFRAMES",
    "SPT_NEW_POSITION",
    "SPT_NEW_GRATING",
    "SPT_CUR_POSITION",
    "SPT_CUR_GRATING",
]
CONSTANTS = {name: 100 + index for index, name in enumerate(NAMES)}
N_BANDS, N_ROWS = 1340, 100
UINT16, INT32 = 3, 1

SPECTRUM = np.full(N_BANDS, 600)
SPECTRUM[[10, 700]] = 60_000, 40_000  # narrow lines, too high for a signed 16-bit number


def wavelength_nm(pixel, centre_nm):
    return centre_nm + 0.1 * (pixel - 670) - 2e-6 * (pixel - 670) ** 2


class Program:
    """The state that all of WinSpec's objects share."""

    def __init__(self, bare_results=False, data_type=UINT16, spectrum=SPECTRUM):
        self.bare_results, self.data_type, self.spectrum = bare_results, data_type, spectrum
        self.values = dict.fromkeys(NAMES, 0)
        self.values.update(EXP_EXPOSURE=1.0, EXP_ACCUMS=5, EXP_SEQUENTS=1, EXP_AUTOSAVE=1)
        self.values.update(EXP_XDIMDET=N_BANDS, EXP_YDIMDET=N_ROWS, EXP_ACTUAL_TEMP=-75.0)
        self.values.update(EXP_TEMP_STATUS=1, SPT_CUR_GRATING=1, SPT_NEW_GRATING=1)
        self.values.update(SPT_CUR_POSITION=860.0, SPT_NEW_POSITION=860.0)
        self.late_exposure = None
        self.region = None
        self.ends_at = 0.0
        self.sticks = False
        self.exposures_s = []
        self.n_moves = self.n_open_documents = self.n_dialogs = 0
        self.threads = set()

    def make(self, prog_id):
        self.threads.add(threading.get_ident())
        return CLASSES[prog_id.partition(".")[2]](self)

    def result(self, *values):
        return values[0] if self.bare_results else values


class _Object:
    def __init__(self, program):
        self.program = program


class ExpSetup(_Object):
    def GetParam(self, constant, *_):
        program, name = self.program, NAMES[constant - 100]
        program.threads.add(threading.get_ident())
        if program.late_exposure and time.monotonic() > program.late_exposure[0]:
            program.values["EXP_EXPOSURE"] = program.late_exposure[1]
        if name == "EXP_RUNNING":
            return program.result(int(time.monotonic() < program.ends_at), 0)
        return program.result(program.values[name], 0)

    def SetParam(self, constant, value):
        name = NAMES[constant - 100]
        if name == "EXP_EXPOSURE":
            self.program.late_exposure = time.monotonic() + 0.01, float(np.float32(value))
        else:
            self.program.values[name] = value
        return 0

    def ClearROIs(self):
        self.program.region = None

    def SetROI(self, region):
        self.program.region = region.bounds

    def Start(self, given):
        program, values = self.program, self.program.values
        if time.monotonic() < program.ends_at:
            return program.result(False, given)
        document = given if program.bare_results else DocFile(program)
        document.fill()
        program.exposures_s.append(values["EXP_EXPOSURE"])
        duration_s = 0.01 + values["EXP_EXPOSURE"] * values["EXP_SEQUENTS"] * values["EXP_ACCUMS"]
        program.ends_at = float("inf") if program.sticks else time.monotonic() + duration_s
        return program.result(True, document)

    def Stop(self):
        running, self.program.ends_at = time.monotonic() < self.program.ends_at, 0.0
        return running


class ROIRect(_Object):
    def Set(self, *bounds):
        self.bounds = bounds


class DocFile(_Object):
    def fill(self):
        program, values = self.program, self.program.values
        top, _, bottom, _, _, y_bin = program.region or (1, 1, N_ROWS, N_BANDS, 1, 1)
        self.n_rows = int(bottom - top + 1) // y_bin if values["EXP_USEROI"] else N_ROWS
        self.n_frames, self.centre_nm = values["EXP_SEQUENTS"], values["SPT_CUR_POSITION"]
        self.saved = False
        program.n_open_documents += 1

    def GetParam(self, constant, *_):
        return self.program.result({"DM_NUMFRAMES": self.n_frames}[NAMES[constant - 100]], 0)

    def GetFrame(self, number, buffer):
        assert 1 <= number <= self.n_frames
        counts = self.program.spectrum + number - 1
        if self.program.data_type == UINT16:
            counts = counts.astype(np.uint16).view(np.int16)
        return tuple((count,) * self.n_rows for count in counts.tolist())

    def GetCalibration(self):
        return Calibration(self.centre_nm)

    def SaveAs(self, path, kind):
        header = bytearray(4100)
        struct.pack_into("<h", header, 108, self.program.data_type)
        self.program.n_dialogs += Path(path).exists()
        Path(path).write_bytes(header)
        self.saved = kind == 1
        return True

    def Close(self):
        self.program.n_dialogs += not self.saved
        self.program.n_open_documents -= 1
        return 1


class Calibration:
    def __init__(self, centre_nm):
        self.centre_nm = centre_nm

    def Lambda(self, pixel):
        return wavelength_nm(pixel, self.centre_nm)


class SpectroObjMgr(_Object):
    @property
    def Current(self):
        return SpectroObj(self.program)


class SpectroObj(_Object):
    """Here 1 means success, as the manual has it, and impossible moves are ignored silently."""

    def GetParam(self, constant, *_):
        return self.program.result(self.program.values[NAMES[constant - 100]], 1)

    def SetParam(self, constant, value):
        self.program.values[NAMES[constant - 100]] = value
        return 1

    def Move(self):
        values = self.program.values
        if values["SPT_NEW_GRATING"] <= 3 and values["SPT_NEW_POSITION"] <= 1400:
            values["SPT_CUR_GRATING"] = values["SPT_NEW_GRATING"]
            values["SPT_CUR_POSITION"] = values["SPT_NEW_POSITION"]
            self.program.n_moves += 1


CLASSES = {kind.__name__: kind for kind in (ExpSetup, DocFile, ROIRect, SpectroObjMgr)}


def modules(program):
    """What the driver imports from pywin32. Constants exist only after a dispatch."""
    initialised = set()
    client = SimpleNamespace(constants=SimpleNamespace())

    def dispatch(prog_id):
        assert threading.get_ident() in initialised, "CoInitialize has not been called"
        vars(client.constants).update(CONSTANTS)
        return program.make(prog_id)

    client.gencache = SimpleNamespace(EnsureDispatch=dispatch)
    pythoncom = SimpleNamespace(
        CoInitialize=lambda: initialised.add(threading.get_ident()),
        CoUninitialize=lambda: initialised.remove(threading.get_ident()),
        com_error=OSError,
    )
    return {"pythoncom": pythoncom, "win32com": SimpleNamespace(client=client)}
