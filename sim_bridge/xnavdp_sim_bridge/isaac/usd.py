"""Our scenes and robots as USD files, so that nothing need be downloaded."""

from pathlib import Path

import mujoco
import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdShade, Vt

from xnavdp.errors import Refusal
from xnavdp.geometry import Array
from xnavdp.sim.scene import COLOURS, Material, Scene, UsdModel
from xnavdp.sim.solids import solids_of

BASE = "link_1"

_ROOT = "/Root"
_Geom = mujoco.mjtGeom


def write_scene(path: Path, scene: Scene) -> None:
    """Boxes to touch, and one mesh per material to look at."""
    stage, solids = _new_stage(path), solids_of(scene)
    # Feet catch in the seams between boxes, so one slab is the whole floor, even over pits.
    _add_box(stage, f"{_ROOT}/floor", np.append(scene.size / 2, -0.5), np.append(scene.size, 0.5))
    for index in np.flatnonzero(~np.isin(solids.materials, (Material.FLOOR, Material.PIT))):
        _add_box(stage, f"{_ROOT}/box_{index}", solids.centres[index], solids.half_sizes[index])
    for material, corners in solids.surfaces().items():
        mesh = UsdGeom.Mesh.Define(stage, f"{_ROOT}/{material.name.lower()}_surface")
        mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(corners))
        mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(np.arange(len(corners))))
        mesh.CreateFaceVertexCountsAttr([3] * (len(corners) // 3))
        mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        mesh.CreateDisplayColorAttr([Gf.Vec3f(*(COLOURS[material] / 255) ** 2.2)])
    stage.Save()


def write_reference(path: Path, model: UsdModel, corner: Array) -> None:
    """A scene's model in metres from `corner`, less the blankets that the authors remove."""
    stage = _new_stage(path)
    frame = UsdGeom.Xform.Define(stage, f"{_ROOT}/frame")
    frame.AddTranslateOp().Set(Gf.Vec3d(*-corner, 0))
    frame.AddScaleOp().Set(Gf.Vec3f(model.scale))
    scenery = stage.DefinePrim(f"{_ROOT}/frame/model")
    scenery.GetReferences().AddReference(model.path)
    if not scenery.GetChildren():
        raise Refusal(f"{model.path}: is no USD file, or has nothing in its default prim")
    blankets = [part.GetPath() for part in stage.Traverse() if "blanket" in part.GetName().lower()]
    for blanket in reversed(blankets):
        stage.GetPrimAtPath(blanket).SetActive(False)
    stage.Save()


def write_robot(path: Path, model: mujoco.MjModel) -> None:
    """An articulation of unseen shapes, with a drive on each joint."""
    stage, data = _new_stage(path), mujoco.MjData(model)
    data.qpos[:3] = 0
    mujoco.mj_kinematics(model, data)
    for index in range(1, model.nbody):
        body, link = model.body(index), UsdGeom.Xform.Define(stage, _link(index))
        _place(link, data.xpos[index], data.xquat[index])
        UsdPhysics.RigidBodyAPI.Apply(link.GetPrim())
        mass = UsdPhysics.MassAPI.Apply(link.GetPrim())
        mass.CreateMassAttr(body.mass.item())
        mass.CreateCenterOfMassAttr(Gf.Vec3f(*body.ipos))
        mass.CreateDiagonalInertiaAttr(Gf.Vec3f(*body.inertia))
        mass.CreatePrincipalAxesAttr(Gf.Quatf(*body.iquat))
        if index > 1:
            _add_joint(stage, model, index)
    for index in range(model.ngeom):
        _add_shape(stage, model, index)
    base = stage.GetPrimAtPath(_link(1))
    UsdPhysics.ArticulationRootAPI.Apply(base)
    base.AddAppliedSchema("PhysxArticulationAPI")
    for name in ("physxArticulation:enabledSelfCollisions", "newton:selfCollisionEnabled"):
        base.CreateAttribute(name, Sdf.ValueTypeNames.Bool).Set(False)
    stage.Save()


def _new_stage(path: Path) -> Usd.Stage:
    stage = Usd.Stage.CreateNew(str(path))
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
    UsdGeom.SetStageMetersPerUnit(stage, 1.0)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, _ROOT).GetPrim())
    return stage


def _link(index: int) -> str:
    return f"{_ROOT}/link_{index}"


def _place(shape: UsdGeom.Xformable, position: Array, wxyz: Array) -> None:
    shape.AddTranslateOp().Set(Gf.Vec3d(*position))
    shape.AddOrientOp().Set(Gf.Quatf(*wxyz))


def _make_solid(shape: UsdGeom.Gprim) -> None:
    UsdPhysics.CollisionAPI.Apply(shape.GetPrim())
    shape.CreatePurposeAttr(UsdGeom.Tokens.guide)
    shape.MakeInvisible()


def _add_box(
    stage: Usd.Stage, path: str, centre: Array, half_size: Array, wxyz: Array | None = None
) -> None:
    box = UsdGeom.Cube.Define(stage, path)
    box.CreateSizeAttr(2.0)
    _place(box, centre, np.eye(4)[0] if wxyz is None else wxyz)
    box.AddScaleOp().Set(Gf.Vec3f(*half_size))
    _make_solid(box)


def _add_joint(stage: Usd.Stage, model: mujoco.MjModel, child: int) -> None:
    """A link with no joint is welded to its parent."""
    body = model.body(child)
    anchor, turn = np.zeros(3), Gf.Rotation(Gf.Quatd(1))
    if body.jntnum:
        hinge = model.joint(body.jntadr.item())
        joint = UsdPhysics.RevoluteJoint.Define(stage, f"{_ROOT}/{hinge.name}")
        anchor, turn = hinge.pos, Gf.Rotation(Gf.Vec3d(1, 0, 0), Gf.Vec3d(*hinge.axis))
        if hinge.limited:
            lowest, highest = np.degrees(hinge.range)
            joint.CreateLowerLimitAttr(lowest)
            joint.CreateUpperLimitAttr(highest)
        UsdPhysics.DriveAPI.Apply(joint.GetPrim(), "angular").CreateDampingAttr(1.0)
    else:
        joint = UsdPhysics.FixedJoint.Define(stage, f"{_ROOT}/weld_{child}")
    in_parent = Gf.Rotation(Gf.Quatd(*body.quat))
    joint.CreateBody0Rel().SetTargets([_link(body.parentid.item())])
    joint.CreateBody1Rel().SetTargets([_link(child)])
    joint.CreateLocalPos0Attr(
        Gf.Vec3f(in_parent.TransformDir(Gf.Vec3d(*anchor)) + body.pos.tolist())
    )
    joint.CreateLocalRot0Attr(Gf.Quatf((turn * in_parent).GetQuat()))
    joint.CreateLocalPos1Attr(Gf.Vec3f(*anchor))
    joint.CreateLocalRot1Attr(Gf.Quatf(turn.GetQuat()))


def _add_shape(stage: Usd.Stage, model: mujoco.MjModel, index: int) -> None:
    geom = model.geom(index)
    path, kind = f"{_link(geom.bodyid.item())}/shape_{index}", _Geom(geom.type.item())
    rounds = {
        _Geom.mjGEOM_SPHERE: UsdGeom.Sphere,
        _Geom.mjGEOM_CAPSULE: UsdGeom.Capsule,
        _Geom.mjGEOM_CYLINDER: UsdGeom.Cylinder,
    }
    if kind == _Geom.mjGEOM_BOX:
        _add_box(stage, path, geom.pos, geom.size, geom.quat)
    elif kind in rounds:
        shape = rounds[kind].Define(stage, path)
        shape.CreateRadiusAttr(geom.size[0])
        if kind != _Geom.mjGEOM_SPHERE:
            shape.CreateHeightAttr(2 * geom.size[1])
        _place(shape, geom.pos, geom.quat)
        _make_solid(shape)
    else:
        raise Refusal(f"the robot's model has a shape that USD lacks: {kind.name}")
    _set_friction(stage.GetPrimAtPath(path), geom.friction[0] * (geom.condim.item() > 1))


def _set_friction(shape: Usd.Prim, friction: float) -> None:
    """The robot's own decides, in either engine, or a caster would drag."""
    material = UsdShade.Material.Define(shape.GetStage(), f"{shape.GetPath()}_surface")
    surface = UsdPhysics.MaterialAPI.Apply(material.GetPrim())
    surface.CreateStaticFrictionAttr(friction)
    surface.CreateDynamicFrictionAttr(friction)
    material.GetPrim().AddAppliedSchema("PhysxMaterialAPI")
    combine = "physxMaterial:frictionCombineMode"
    material.GetPrim().CreateAttribute(combine, Sdf.ValueTypeNames.Token).Set(
        "max" if friction else "min"
    )
    UsdShade.MaterialBindingAPI.Apply(shape).Bind(material, materialPurpose="physics")
    shape.CreateAttribute("mjc:priority", Sdf.ValueTypeNames.Int).Set(1)
    shape.CreateAttribute("mjc:condim", Sdf.ValueTypeNames.Int).Set(3 if friction else 1)
