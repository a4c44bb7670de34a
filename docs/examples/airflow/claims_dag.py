"""Turn each day's X12 claims into CSV: once with the operator, and once from a plain task."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.sdk import DAG, task

import clinker
from clinker.integrations.airflow import ClinkerOperator

PIPELINE = Path(__file__).parent.parent / "claims" / "pipeline.yaml"

with DAG("claims", schedule="@daily", start_date=datetime(2026, 1, 1, tzinfo=UTC)) as dag:
    with_operator = ClinkerOperator(
        task_id="with_operator",
        pipeline=PIPELINE,
        outputs={"out": "out/{{ ds }}/claims.csv"},
        workers=2,
        retries=2,
        execution_timeout=timedelta(hours=1),
    )

    @task
    def with_library(ds=None):
        return clinker.run(PIPELINE, outputs={"out": f"out/{ds}/again.csv"}, run_date=ds, workers=2).to_dict()

    @task
    def report(*results):
        for result in results:
            print(f"{result['records_written']} claims in {result['outputs'][0]}")

    report(with_operator.output, with_library())
