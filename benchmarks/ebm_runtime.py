"""An MLServer runtime for EBM. One tensor goes straight to an array, which is faster than any of MLServer's codecs."""

import joblib
import numpy as np
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse


class EbmRuntime(MLModel):
    async def load(self):
        ebm = joblib.load(self.settings.parameters.uri)
        self._predict = getattr(ebm, "predict_proba", ebm.predict)
        return True

    async def predict(self, payload):
        tensor = payload.inputs[0]
        rows = np.array(tensor.data.root, float if tensor.datatype == "FP64" else object).reshape(tensor.shape)
        output = NumpyCodec.encode_output("prediction", self._predict(rows))
        return InferenceResponse(model_name=self.name, outputs=[output])
