from model.models.gpu import GpuJob, GpuWorker
from model.models.runs import Evaluation, Prediction, Run, Snapshot

__all__ = ["Evaluation", "GpuJob", "GpuWorker", "Prediction", "Run", "Snapshot"]
