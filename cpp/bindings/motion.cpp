#include "bindings/bindings.hpp"
#include "motion/amc.hpp"
#include "motion/asf.hpp"
#include "motion/features.hpp"
#include "motion/gaps.hpp"
#include "motion/joints.hpp"

namespace kernfold {
namespace {
// Each row of `geometry` is a bone's axes (row by row), direction and length.
Kinematics make_kinematics(const std::vector<Index>& parents, RowMatrixView geometry,
                           const std::vector<std::vector<Index>>& freedoms, VectorView origin,
                           double unit) {
  require(freedoms.size() == parents.size() && geometry.rows() == Index(parents.size()) &&
              geometry.cols() == 13 && origin.size() == 3,
          "The skeleton's arrays must each describe every bone.");
  std::vector<Bone> bones;
  for (Index b = 0; b < geometry.rows(); ++b) {
    const double* row = geometry.row(b).data();
    bones.push_back(
        {parents[b], Eigen::Matrix3d(row).transpose(), Eigen::Vector3d(row + 9), row[12], {}});
    for (const Index code : freedoms[b]) {
      require(0 <= code && code <= Index(Freedom::kLength), "No such degree of freedom.");
      bones.back().freedoms.push_back(Freedom(code));
    }
  }
  return {std::move(bones), origin, unit};
}

// The bones in the form that make_kinematics() takes, and the rest of the file.
auto read_asf(std::string_view text) {
  const AsfFile file = parse_asf(text);
  std::vector<Index> parents;
  std::vector<std::vector<Index>> freedoms;
  RowMatrix geometry(file.bones.size(), 13);
  for (const Bone& bone : file.bones) {
    geometry.row(parents.size()) << bone.axes.row(0), bone.axes.row(1), bone.axes.row(2),
        bone.direction.transpose(), bone.length;
    parents.push_back(bone.parent);
    freedoms.emplace_back();
    for (const Freedom freedom : bone.freedoms) freedoms.back().push_back(Index(freedom));
  }
  const RowMatrix limits =
      Eigen::Map<const RowMatrix>(file.limits.data(), file.limits.size() / 2, 2);
  return std::tuple{file.names,          parents,          geometry,    freedoms, limits,
                    Vector(file.origin), file.length_unit, file.radians};
}

void bind_motion(py::module_& m) {
  py::class_<Kinematics>(m, "Kinematics", py::module_local())
      .def(py::init(&make_kinematics))
      .def("positions", &Kinematics::positions, array("motion"), ReleaseGil())
      .def("jacobian", &Kinematics::jacobian, array("pose"), py::arg("joints"));
  py::class_<JointMap>(m, "JointMap", py::module_local())
      .def(py::init<Kinematics, Vector, std::vector<Index>, std::vector<Index>, Index>())
      .def("values", &JointMap::values, array("rows"), ReleaseGil())
      .def("jacobian", &JointMap::jacobian, array("row"));
  m.def("spread_frames", &spread_frames, array("values"), array("frames"), py::arg("step"),
        ReleaseGil());

  m.def("parse_asf", &read_asf, ReleaseGil());
  m.def(
      "parse_amc",
      [](std::string_view text, const std::vector<std::string>& bones,
         const std::vector<Index>& widths) {
        AmcFile file = parse_amc(text, bones, widths);
        FrameNumbers frames = Eigen::Map<FrameNumbers>(file.frames.data(), file.frames.size());
        return std::tuple{std::move(frames), std::move(file.values), file.radians, file.frame_rate};
      },
      ReleaseGil());
  m.def("format_amc", [](const std::vector<std::int64_t>& frames, RowMatrixView values,
                         const std::vector<std::string>& bones, const std::vector<Index>& widths) {
    std::string text;
    {
      py::gil_scoped_release release;
      text = format_amc(frames, values, bones, widths);
    }
    return py::bytes(text);
  });

  py::class_<FeatureMap>(m, "FeatureMap", py::module_local())
      .def(py::init<const Kinematics&, std::vector<Index>, std::vector<Index>, Vector>())
      .def("describe", &FeatureMap::describe, array("motion"), array("spans"), ReleaseGil())
      .def("restore", &FeatureMap::restore, array("rows"), array("spans"), py::arg("start"),
           ReleaseGil());
}

const Binder motion_binder(bind_motion);
}  // namespace
}  // namespace kernfold
