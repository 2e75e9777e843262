"""One-row `/predict` with a provider's access token, beside the same server with an API key."""

from contextlib import ExitStack
from statistics import median

from benchmarks.evidence import CONNECTIONS, SECONDS, credit_model, place
from benchmarks.http_load import start_honam, start_wrk, wrk_figures
from benchmarks.markdown import print_table
from benchmarks.oidc_provider import OidcProvider
from honam import Registry
from honam_training.simulated import simulated_credit

TURNS = 9


def main() -> None:
    rows = simulated_credit(2000, seed=1).drop(columns="outcome").dropna()[:1000]
    bodies = [{"model": "credit", "rows": [row]} for row in rows.to_dict("records")]
    with place("SQLite") as (folder, url), OidcProvider() as provider, ExitStack() as stack:
        (roles := folder / "roles.toml").write_text('[subjects.loan-app]\nscopes = ["predict"]\nmodels = ["credit*"]')
        env = {f"HONAM_{name.upper()}": str(value) for name, value in provider.settings(roles).items()}
        worker = start_honam(stack, folder / "log", url, {"credit": credit_model()}, XDG_CONFIG_HOME=str(folder), **env)
        with Registry(url) as registry:
            limited = registry.keys.create("limited", ["predict"], models=["credit*"])
        secrets = {
            "A key for every model": worker.key,
            "A key for `credit*`": limited,
            "A token for `credit*`": provider.application_token(),
        }

        def rate(secret: str) -> float:
            load = worker.load("/predict", bodies)._replace(key=secret)
            return wrk_figures(start_wrk(load, folder, connections=CONNECTIONS, seconds=SECONDS))[0]

        rate(worker.key)
        turns = [[rate(secret) for secret in secrets.values()] for _ in range(TURNS)]
    lines = []
    for column, title in enumerate(secrets):
        shares = [turn[column] / turn[0] for turn in turns]
        spread = f"{median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"
        lines.append([title, f"{median(turn[column] for turn in turns):,.0f}", spread])
    print_table("Tokens and keys", ["Caller", "Requests a second", "Share of the first"], lines)


if __name__ == "__main__":
    main()
