"""`nhmodel forecast`: tumour size and survival from early scans, in metastatic colorectal cancer."""

from nhmodel.cli.forecast import patient, simulation, trial
from nhmodel.cli.output import command_app

app = command_app()
for _command in (patient.patient, trial.trial, trial.score, simulation.simulate, simulation.study):
    app.command()(_command)


@app.callback()
def forecast() -> None:
    """Forecast tumour size and survival from early scans, in metastatic colorectal cancer."""
