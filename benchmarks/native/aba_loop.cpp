// Pinocchio's aba, looped over states. The model arrives joint by joint, so that only Pinocchio's headers are needed.
#include <pinocchio/algorithm/aba.hpp>
#include <string>

using namespace pinocchio;
using Rows = Eigen::Map<const Eigen::Matrix<double, 3, 3, Eigen::RowMajor>>;
using Three = Eigen::Map<const Eigen::Vector3d>;
using Many = Eigen::Map<const Eigen::VectorXd>;

struct Robot {
    Model model;
    Data data;
};

extern "C" {

Robot* robot(const double* gravity) {
    auto* made = new Robot;
    made->model.gravity.linear() = Three(gravity);
    return made;
}

// `numbers` are the placement's rotation and translation, then the mass, its centre and the inertia about that.
bool add_joint(Robot* robot, long parent, const char* kind, const double* numbers) {
    const JointModel known[] = {JointModelFreeFlyer(), JointModelRX(), JointModelRY(), JointModelRZ()};
    for (const JointModel& joint : known) {
        if (joint.shortname() != kind) continue;
        Model& model = robot->model;
        const SE3 placement(Eigen::Matrix3d(Rows{numbers}), Eigen::Vector3d(Three(numbers + 9)));
        const JointIndex added = model.addJoint(parent, joint, placement, std::to_string(model.njoints));
        model.inertias[added] = Inertia(numbers[12], Three(numbers + 13), Eigen::Matrix3d(Rows(numbers + 16)));
        robot->data = Data(model);
        return true;
    }
    return false;
}

void loop(Robot* robot, bool world, const double* q, const double* u, const double* tau, double* udot, long count) {
    const long nq = robot->model.nq, nv = robot->model.nv;
    const Convention convention = world ? Convention::WORLD : Convention::LOCAL;
    for (; count--; q += nq, u += nv, tau += nv, udot += nv)
        Eigen::Map<Eigen::VectorXd>(udot, nv) =
            aba(robot->model, robot->data, Many(q, nq), Many(u, nv), Many(tau, nv), convention);
}
}
