"""Product photographs as the source and a webcam as the target, before and after adaptation."""

from pathlib import Path

from kernfold import LandmarkClassifier, datasets, plot

X_source, y_source = datasets.fetch_office_caltech("amazon", return_X_y=True)
X_target, y_target = datasets.fetch_office_caltech("webcam", return_X_y=True)
model = LandmarkClassifier().fit(X_source, y_source, X_target=X_target)
print(f"{len(model.landmarks_)} landmarks, accuracy {model.score(X_target, y_target):.1%}")
Path("build").mkdir(exist_ok=True)
plot.domains(model, X_source, X_target)[0].figure.savefig("build/landmarks.png", dpi=90)
