"""An energy tracer that shares no code or method with echofield's: no images, no resampling."""

import numpy as np

BIN_M = 0.3432  # a millisecond
RADIUS_M = 0.45


def nearest_walls(origins, directions, low, high, axes):
    """Walls are rectangles across an axis. Returns the distance to one, and its axis."""
    distances = (low[np.arange(len(axes)), axes] - origins[:, axes]) / directions[:, axes]
    points = origins[:, None] + directions[:, None] * distances[..., None]
    within = ((points >= low - 1e-9) & (points <= high + 1e-9)).all(axis=2)
    distances = np.where(within & (distances > 1e-7), distances, np.inf)
    return distances.min(axis=1), axes[distances.argmin(axis=1)]


def on_sphere(random, count):
    vectors = random.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def trace(walls, absorption, scattering, source, receivers, rays, bounces):
    """Energy by receiver and millisecond, where direct sound at 1 m has 1."""
    low, high = np.array(walls, float).transpose(1, 0, 2)
    axes = (high - low).argmin(axis=1)
    random, each = np.random.default_rng(1), np.arange(rays)
    origins, directions = np.tile(source, (rays, 1)), on_sphere(random, rays)
    flown, energy = np.zeros(rays), np.zeros((len(receivers), 4000))
    for bounce in range(bounces):
        lengths, hit_axes = nearest_walls(origins, directions, low, high, axes)
        for heard, receiver in zip(energy, receivers, strict=True):
            along = ((receiver - origins) * directions).sum(axis=1)
            miss = ((receiver - origins) ** 2).sum(axis=1) - along**2
            passes = (miss < RADIUS_M**2) & (along > 0) & (along < lengths)
            weight = (1 - absorption) ** bounce * 4 / (rays * RADIUS_M**2)
            np.add.at(heard, ((flown + along)[passes] / BIN_M).astype(int), weight)
        flown += lengths
        origins = origins + directions * lengths[:, None]
        directions[each, hit_axes] *= -1
        # A point on the unit sphere that touches the wall gives Lambert's law.
        diffuse = on_sphere(random, rays)
        diffuse[each, hit_axes] += np.sign(directions[each, hit_axes])
        scattered = random.random(rays) < scattering
        directions[scattered] = (diffuse / np.linalg.norm(diffuse, axis=1)[:, None])[scattered]
    return energy


def decay_time(energy, top_db, bottom_db):
    curve = 10 * np.log10(np.cumsum(energy[::-1])[::-1] / energy.sum() + 1e-30)
    fitted = np.flatnonzero((curve < top_db) & (curve >= bottom_db))
    return -0.06 / np.polyfit(fitted, curve[fitted], 1)[0]
