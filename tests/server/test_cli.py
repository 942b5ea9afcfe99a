import json
import subprocess
import sys

import grpc
import pytest

from ramanscout_server.cli import main
from ramanscout_shared import link
from ramanscout_shared.v1.spectrometer_pb2 import DescribeRequest
from ramanscout_shared.v1.spectrometer_pb2_grpc import SpectrometerServiceStub


def test_it_serves_on_loopback_without_the_controllers_packages():
    code = "import sys; sys.modules['ramanscout'] = None; import ramanscout_server.__main__"
    command = [sys.executable, "-c", code, "--detector", "simulated", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            address = json.loads(server.stdout.readline())["address"]
            with grpc.insecure_channel(address, link.CHANNEL_OPTIONS) as channel:
                request = DescribeRequest(protocol_version=link.PROTOCOL_VERSION)
                reply = SpectrometerServiceStub(channel).Describe(request, timeout=60)
        finally:
            server.terminate()
    assert address.startswith("127.0.0.1:")
    assert (len(reply.description.axis.values), reply.description.simulated) == (1340, True)


def test_self_test(capsys):
    main(["--detector", "simulated", "--self-test", "--json"])
    assert json.loads(capsys.readouterr().out)["passed"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "needs credentials. Run 'ramanscout pair'"),
        (["--credentials", "absent.pem"], "Cannot read absent.pem"),
        (["--credentials", __file__], "does not hold this PC's credentials"),
        (["--option", "gain=3"], "It takes: none"),
        (["--detector", "camera"], "Choose from"),
    ],
)
def test_mistakes_get_a_message(arguments, message):
    command = [sys.executable, "-m", "ramanscout_server", "--detector", "simulated", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
