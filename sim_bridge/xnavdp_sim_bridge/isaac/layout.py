"""One environment as Isaac Lab is told of it: the scene, the robot, its sensors, and people."""

from pathlib import Path

import mujoco
from isaaclab import sim
from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg, AssetBaseCfg, RigidObjectCfg
from isaaclab.scene import InteractiveSceneCfg
from isaaclab.sensors import CameraCfg, ContactSensorCfg
from scipy.spatial.transform import Rotation

from xnavdp.perception.camera import Intrinsics
from xnavdp.robots.description import Robot
from xnavdp.sim.people import PERSON_HEIGHT, PERSON_RADIUS
from xnavdp.sim.raycast import MAX_DEPTH
from xnavdp.sim.scene import COLOURS, Material, Scene
from xnavdp_sim_bridge.controllers import Controller
from xnavdp_sim_bridge.isaac import engine, usd
from xnavdp_sim_bridge.models import model_of

DEPTH = "distance_to_image_plane"

_ROBOT = "{ENV_REGEX_NS}/Robot"
_APERTURE = 20.955  # any would do; with the focal length it gives the field of view
_NO_LIMIT = 1e6


def layout(
    scene: Scene, robot: Robot, controller: Controller, lens: Intrinsics, count: int, folder: Path
) -> InteractiveSceneCfg:
    """Writes its files to `folder`. Each environment's origin is its scene's corner."""
    spacing = float(scene.size.max()) + MAX_DEPTH
    parts = InteractiveSceneCfg(num_envs=count, env_spacing=spacing)
    parts.light = AssetBaseCfg(prim_path="/World/Light", spawn=sim.DomeLightCfg(intensity=1500.0))
    parts.scenery = _scenery(scene, folder / "scene.usdc")
    parts.robot = _robot(model_of(robot, controller).compile(), controller, folder / "robot.usdc")
    parts.contacts = ContactSensorCfg(prim_path=f"{_ROBOT}/link_.*")
    parts.camera = _camera(robot, lens)
    for index in range(len(scene.walks)):
        setattr(parts, f"person_{index}", _person(index))
    return parts


def _scenery(scene: Scene, path: Path) -> AssetBaseCfg:
    if scene.model is None:
        usd.write_scene(path, scene)
    else:
        usd.write_reference(path, scene.model, scene.origin.xy)
    spawn = sim.UsdFileCfg(usd_path=str(path))
    return AssetBaseCfg(prim_path="{ENV_REGEX_NS}/Scenery", spawn=spawn)


def _robot(model: mujoco.MjModel, controller: Controller, path: Path) -> ArticulationCfg:
    usd.write_robot(path, model)
    motors = {}
    gains = zip(controller.joints, controller.stiffness, controller.damping, strict=True)
    for name, stiffness, damping in gains:
        joint = model.joint(name)
        own_limit = float(model.jnt_actfrcrange[joint.id, 1])
        motors[name] = ImplicitActuatorCfg(
            joint_names_expr=[name],
            stiffness=float(stiffness),
            damping=float(damping),
            armature=joint.armature.item(),
            joint_effort_limit=controller.max_torque or own_limit or _NO_LIMIT,
        )
    angles = dict(zip(controller.joints, controller.rest.tolist(), strict=True))
    return ArticulationCfg(
        prim_path=_ROBOT,
        spawn=sim.UsdFileCfg(usd_path=str(path), activate_contact_sensors=True),
        init_state=ArticulationCfg.InitialStateCfg(joint_pos=angles),
        joint_ordering=list(controller.joints),
        actuators=motors,
    )


def _camera(robot: Robot, lens: Intrinsics) -> CameraCfg:
    mount = robot.camera.mount
    rotation = tuple(Rotation.from_matrix(mount[:3, :3]).as_quat().tolist())
    return CameraCfg(
        prim_path=f"{_ROBOT}/{usd.BASE}/Camera",
        offset=CameraCfg.OffsetCfg(pos=robot.camera.position, rot=rotation, convention="ros"),
        spawn=sim.PinholeCameraCfg(
            focal_length=_APERTURE * lens.fx / lens.width,
            horizontal_aperture=_APERTURE,
            clipping_range=(0.01, MAX_DEPTH),
        ),
        width=lens.width,
        height=lens.height,
        data_types=["rgb", DEPTH],
        renderer_cfg=engine.renderer(),
        # Otherwise Newton's renderer keeps drawing from the starting pose.
        update_latest_camera_pose=True,
    )


def _person(index: int) -> RigidObjectCfg:
    colour = tuple(((COLOURS[Material.PERSON] / 255) ** 2.2).tolist())
    return RigidObjectCfg(
        prim_path=f"{{ENV_REGEX_NS}}/Person_{index}",
        spawn=sim.CylinderCfg(
            radius=PERSON_RADIUS,
            height=PERSON_HEIGHT,
            rigid_props=sim.RigidBodyPropertiesCfg(kinematic_enabled=True),
            mass_props=sim.MassPropertiesCfg(mass=70.0),
            collision_props=sim.CollisionPropertiesCfg(),
            visual_material=sim.PreviewSurfaceCfg(diffuse_color=colour),
        ),
    )
