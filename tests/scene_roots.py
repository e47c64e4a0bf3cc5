"""A scene root in the authors' layout: rooms of 8 m by 6 m, with a block at x = 2 m."""

import json

import numpy as np
import trimesh

PAIRS = np.array([(0.0, 0.0, 4.5, 0.0, 0.0), (0.0, 2.0, 3.0, 2.0, 0.0)])
SPLIT = {"home_train": ["PRACTICE"], "home_eval": ["FLAT"]}
SPLIT |= {"commercial_train": [], "commercial_eval": ["SHOP"]}

# In centimetres.
SOLIDS = {
    "floor": ((-200, -300, -10), (600, 300, 0)),
    "block": ((170, -50, 0), (230, 50, 150)),
    "blanket_0": ((60, -100, 0), (90, 100, 30)),
    "far_wall": ((600, -300, 0), (610, 300, 200)),
    "near_wall": ((-210, -300, 0), (-200, 300, 200)),
    "left_wall": ((-200, 300, 0), (600, 310, 200)),
    "right_wall": ((-200, -310, 0), (600, -300, 200)),
}


def write_scene_root(root):
    (root / "scene_split.json").write_text(json.dumps(SPLIT))
    x, y = np.mgrid[-2:6:0.05, -3:3:0.05].reshape(2, -1) + 0.001
    free = (abs(x - 2) > 0.3) | (abs(y) > 0.5)
    free &= np.hypot(x + 0.97, y + 0.97) > 0.05
    cloud = trimesh.PointCloud(np.column_stack([x, y, 0 * x])[free])
    for key, names in SPLIT.items():
        kind = key.partition("_")[0]
        for name in names:
            about = root / "navigation_metadata" / f"internscenes_{kind}"
            model, floor, pairs = folders = (
                root / f"internscenes_{kind}" / f"scenes_{kind}" / name,
                about / "esdf" / name,
                about / "pointgoal_start_pair" / name,
            )
            for folder in folders:
                folder.mkdir(parents=True)
            (model / "start_result_navigation.usd").write_text(usd_text())
            cloud.export(floor / "navigable.ply")
            np.save(pairs / "pointgoal_start_goal_pairs.npy", PAIRS)


def usd_text():
    meshes = []
    for name, bounds in SOLIDS.items():
        box = trimesh.creation.box(bounds=bounds)
        meshes.append(f"""def Mesh "{name}" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {{
            point3f[] points = {[tuple(point) for point in box.vertices.tolist()]}
            int[] faceVertexIndices = {box.faces.ravel().tolist()}
            int[] faceVertexCounts = {[3] * len(box.faces)}
            uniform token subdivisionScheme = "none"
        }}""")
    head = '#usda 1.0\n(\n defaultPrim = "Root"\n upAxis = "Z"\n metersPerUnit = 0.01\n)\n'
    return head + 'def Xform "Root" {\n' + "\n".join(meshes) + "\n}\n"
