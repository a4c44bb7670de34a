"""What Airflow's provider discovery reads. It runs while Airflow is starting, so it must not import Airflow."""

from typing import Any


def provider_info() -> dict[str, Any]:
    return {
        "package-name": "clinker-etl",
        "name": "clinker",
        "description": "Runs clinker pipelines: ETL for X12, EDIFACT, HL7, SWIFT, XML, JSON and flat files.",
        "operators": [{"integration-name": "clinker", "python-modules": ["clinker.integrations.airflow"]}],
    }
