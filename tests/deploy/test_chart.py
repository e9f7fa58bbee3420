"""The Helm chart, against a real API server on loopback. No pod runs."""

import contextlib
import json
import subprocess

import pytest
from support import SOURCE_DIRECTORY, CertificateAuthority, find_free_port, run_command, wait_until

CHART = SOURCE_DIRECTORY / "deploy/helm/traceq"


@pytest.fixture
def kubectl(directory):
    authority = CertificateAuthority(directory / "tls")
    cert, key = (authority.directory / f"localhost.{extension}" for extension in ("crt", "key"))
    (directory / "users").write_text("secret,admin,admin,system:masters\n")
    clients, peers = (f"http://127.0.0.1:{find_free_port()}" for _ in range(2))
    port = find_free_port()
    etcd = [
        "etcd",
        f"--data-dir={directory}/etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    server = [
        "kube-apiserver",
        f"--etcd-servers={clients}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--tls-cert-file={cert}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={directory}/users",
        "--service-account-issuer=test",
        f"--service-account-key-file={cert}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    command = [
        "kubectl",
        "--kubeconfig=/dev/null",
        f"--cache-dir={directory}/cache",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={authority.ca}",
        "--token=secret",
    ]
    with contextlib.ExitStack() as stack:
        for program in (etcd, server):
            stack.callback(stack.enter_context(subprocess.Popen(program)).kill)
        wait_until(
            lambda: (
                run_command(
                    *command, "get", "namespace", "default", expected_status=None
                ).returncode
                == 0
            ),
            90,
        )
        run_command(
            *command, "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"
        )
        yield command


@pytest.mark.parametrize(
    "values",
    [
        [],
        [
            "--set=clientCertificates=true,metricsPort=0,runAsUser=1234567,supplementalGroups={7654321},access=*: users/%u"
        ],
    ],
)
def test_chart_passes_lint_and_server_side_dry_run(kubectl, values):
    run_command("helm", "lint", "--strict", CHART, *values)
    manifests = run_command("helm", "template", "traces", CHART, *values).stdout
    apply = [
        *kubectl,
        "apply",
        "--dry-run=server",
        "--validate=strict",
        "--warnings-as-errors",
        "-o=json",
        "-f=-",
    ]
    objects = {
        item["kind"]: item
        for item in json.loads(run_command(*apply, input=manifests).stdout)["items"]
    }
    assert set(objects) == {"ConfigMap", "Deployment", "PodDisruptionBudget", "Service"}
    assert objects["Service"]["spec"]["clusterIP"] == "None"
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    assert "fsGroup" not in pod["securityContext"]
    assert pod["volumes"][0]["persistentVolumeClaim"]["readOnly"]
    # The daemon accepts every flag, and fails only when it opens the certificate.
    assert (
        "/etc/traceq/tls.crt"
        in run_command("traceqd", ".", *pod["containers"][0]["args"], expected_status=1).stderr
    )
    run_command(
        *apply,
        input=manifests.replace("runAsNonRoot: true", "runAsNonRoot: false"),
        expected_status=1,
    )
