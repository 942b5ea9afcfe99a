"""Serve the stand-in WinSpec over real COM, from a process of its own. Windows Python only."""

import sys
import winreg

import pythoncom
from win32com.server import policy

from tests.server.stand_ins import winspec

LIBRARY = pythoncom.LoadTypeLib(sys.argv[1])
TYPES = {
    LIBRARY.GetDocumentation(index)[0]: LIBRARY.GetTypeInfo(index)
    for index in range(LIBRARY.GetTypeInfoCount())
}


class Dispatch(policy.BasicWrapPolicy):
    """IDispatch for a stand-in object, by the type library's interface of the same name."""

    def _wrap_(self, target):
        self._obj_, self._type = target, TYPES[type(target).__name__]
        self._com_interfaces_ = []
        self._query_interface_ = lambda iid: 0
        self._name_to_dispid_ = {}

    def _GetTypeInfoCount_(self):
        return 1

    def _GetTypeInfo_(self, index, lcid):
        return 0, self._type

    def _invokeex_(self, dispid, lcid, flags, args, kwargs, provider):
        name = self._type.GetNames(dispid)[0]
        member = getattr(self._obj_, name)
        result = member(*map(from_com, args)) if callable(member) else member
        if name == "GetFrame":  # it has no result, only its output argument
            return None, result
        return tuple(map(to_com, result)) if isinstance(result, tuple) else to_com(result)


def to_com(value):
    if type(value).__name__ not in TYPES:
        return value
    return pythoncom.WrapObject(Dispatch(value), pythoncom.IID_IDispatch)


def from_com(value):
    if isinstance(value, pythoncom.TypeIIDs[pythoncom.IID_IDispatch]):
        return pythoncom.UnwrapObject(value)._obj_
    return value


def main():
    program = winspec.Program()
    pythoncom.RegisterTypeLib(LIBRARY, sys.argv[1])
    prog_ids = {TYPES[name].GetTypeAttr().iid: f"WinX32.{name}" for name in winspec.CLASSES}
    # pywin32's class factories make their objects through this function.
    policy.CreateInstance = lambda class_id, _: to_com(program.make(prog_ids[class_id]))
    factories = []
    for class_id, prog_id in prog_ids.items():
        winreg.SetValue(winreg.HKEY_CLASSES_ROOT, rf"{prog_id}\CLSID", winreg.REG_SZ, str(class_id))
        factories.append(pythoncom.MakePyFactory(class_id))
        pythoncom.CoRegisterClassObject(
            class_id, factories[-1], pythoncom.CLSCTX_LOCAL_SERVER, pythoncom.REGCLS_MULTIPLEUSE
        )
    print("ready", flush=True)
    pythoncom.PumpMessages()


if __name__ == "__main__":
    main()
