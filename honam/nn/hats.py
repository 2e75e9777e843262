"""Feature networks with one fixed hidden layer of hat functions, and a learned output layer."""

from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from honam.nn.honam import FeatureNetworks


class HatNetworks(FeatureNetworks):
    """A linear map of fixed hat functions, for every feature.

    Args:
        coefficients: [units, channels]
        pointers, units, heights: the hidden layer at each table row, as a sparse [table rows, units] matrix (CSR).
        density: [table rows], the share of the training rows at each.
        owners: [table rows], each one's feature.
    """

    pointers: Tensor
    units: Tensor
    heights: Tensor
    density: Tensor
    feature_of: Tensor

    def __init__(
        self,
        coefficients: Tensor,
        pointers: Tensor,
        units: Tensor,
        heights: Tensor,
        density: Tensor,
        feature_of: Tensor,
    ) -> None:
        super().__init__()
        self.coefficients = nn.Parameter(coefficients)
        self.features = int(feature_of[-1]) + 1
        fixed = {"pointers": pointers, "units": units, "heights": heights, "density": density, "feature_of": feature_of}
        for name, tensor in fixed.items():
            self.register_buffer(name, tensor)

    def table(self) -> Tensor:
        """[table rows, channels], centred on each feature's training mean."""
        table = embedding_bag(
            self.units, self.coefficients, self.pointers[:-1], mode="sum", per_sample_weights=self.heights
        )
        means = table.new_zeros(self.features, table.shape[1]).index_add(
            0, self.feature_of, self.density[:, None] * table
        )
        return table - means[self.feature_of]
