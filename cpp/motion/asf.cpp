#include "motion/asf.hpp"

#include <Eigen/Jacobi>
#include <cmath>
#include <limits>
#include <map>

#include "linalg/parallel.hpp"
#include "motion/words.hpp"

namespace kernfold {
namespace {
using namespace acclaim;
using std::to_string;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
const Words kSections{":units", ":root", ":bonedata", ":hierarchy"};
const Words kKeys{"name",   "direction", "length",   "axis",        "dof",
                  "limits", "order",     "position", "orientation", "angle"};
const Words kFreedoms{"tx", "ty", "tz", "rx", "ry", "rz", "l"};  // In the order of Freedom.
const Words kAngleUnits{"deg", "degree", "degrees", "rad", "radian", "radians"};

size_t find(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) - words.begin();
}
bool has(const Words& words, std::string_view word) { return find(words, word) < words.size(); }

struct Line {
  size_t number;
  std::string_view key;
  Words words;

  [[noreturn]] void fail(const std::string& message) const { fail_at(number, message); }

  const Words& take(size_t count) const {
    if (words.size() != count)
      fail(quoted(key) + " needs " + to_string(count) + " value(s), but has " +
           to_string(words.size()) + ".");
    return words;
  }

  // Word i of exactly `count`.
  double value(size_t i, size_t count, bool finite = true) const {
    const auto found = parse<double>(take(count)[i]);
    if (!found || std::isnan(*found) || (finite && std::isinf(*found)))
      fail(quoted(words[i]) + " in " + quoted(key) + " is not a finite number.");
    return *found;
  }

  Eigen::Vector3d vector(size_t count = 3) const {
    return {value(0, count), value(1, count), value(2, count)};
  }
};
using Lines = std::vector<Line>;  // The first opens a section or a block.

// The lines of a section or of one bone, by keyword.
class Block {
 public:
  explicit Block(const Lines& lines) : opening_(lines[0]) {
    bool in_limits = false;  // They may run over several lines.
    for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
      if (in_limits && parse<double>(line->key)) {
        Words& words = known_.back().words;
        words.push_back(line->key);
        words.insert(words.end(), line->words.begin(), line->words.end());
        continue;
      }
      if (const Line* earlier = get(line->key))
        line->fail(quoted(line->key) + " was already given on line " + to_string(earlier->number) +
                   ".");
      if (has(kKeys, line->key)) known_.push_back(*line);
      in_limits = line->key == "limits";
    }
  }

  const Line* get(std::string_view key) const {
    for (const Line& line : known_)
      if (line.key == key) return &line;
    return nullptr;
  }

  const Line& operator[](std::string_view key) const {
    if (!get(key)) opening_.fail("the part that starts here has no " + quoted(key) + ".");
    return *get(key);
  }

 private:
  Line opening_;
  Lines known_;
};

// The lines of each of kSections.
std::vector<Lines> split_sections(std::string_view text) {
  std::vector<Lines> sections(kSections.size());
  size_t current = kSections.size(), last = 1;
  for_each_line(text, [&](size_t number, const Words& words) {
    if ((last = number) % 4096 == 0) check_interrupt();
    auto first = words.begin();
    if (words[0][0] == ':') {
      if (words[0] == ":fully-specified")
        fail_at(number, "this is a motion (AMC), not a skeleton (ASF).");
      if ((current = find(kSections, words[0])) == kSections.size()) return;
      if (!sections[current].empty()) fail_at(number, std::string(words[0]) + " appears twice.");
      sections[current].push_back({number, *first++, {}});  // An entry may follow on this line.
    }
    if (current < kSections.size() && first != words.end())
      sections[current].push_back({number, *first, Words(first + 1, words.end())});
  });
  for (size_t i = 1; i < kSections.size(); ++i)
    if (sections[i].empty())
      fail_at(last, "the file ends with no " + std::string(kSections[i]) +
                        ". Is it cut off, or not ASCII or UTF-8 text?");
  return sections;
}

// The lines from each `begin` up to its `end`.
std::vector<Lines> split_blocks(const Lines& section) {
  std::vector<Lines> blocks;
  bool inside = false;
  for (auto line = section.begin() + 1; line != section.end(); ++line) {
    if (inside == (line->key == "begin"))
      line->fail("expected " + quoted(inside ? "end" : "begin") + ", but found " +
                 quoted(line->key) + ".");
    if (!inside) blocks.emplace_back();
    if ((inside = line->key != "end")) blocks.back().push_back(*line);
  }
  if (inside)
    section.back().fail("the 'begin' on line " + to_string(blocks.back()[0].number) +
                        " has no 'end'. Is it cut off?");
  return blocks;
}

std::vector<Freedom> read_freedoms(const Line& line, bool with_length) {
  std::vector<Freedom> freedoms;
  for (const auto word : line.words) {
    const size_t code = find(kFreedoms, word);
    if (code >= kFreedoms.size() - !with_length || find(line.words, word) < freedoms.size())
      line.fail(quoted(line.key) + " takes each of tx, ty, tz, rx, ry, rz" +
                (with_length ? ", l" : "") + " at most once, and no other.");
    freedoms.push_back(Freedom(code));
  }
  return freedoms;
}

class Parser {
 public:
  AsfFile run(std::string_view text) {
    const auto sections = split_sections(text);
    if (!sections[0].empty()) read_units(Block(sections[0]));
    read_root(Block(sections[1]), sections[1][0].number);
    for (const Lines& lines : split_blocks(sections[2])) read_bone(Block(lines));
    for (const Lines& lines : split_blocks(sections[3]))
      for (auto line = lines.begin() + 1; line != lines.end(); ++line) read_children(*line);
    place_parents_first(sections[3][0].number);
    return std::move(file_);
  }

 private:
  struct Entry {
    std::string_view name;
    size_t line;
    Bone bone;  // Its parent is an index of entries_.
    std::vector<double> limits;
  };

  void read_units(const Block& units) {
    if (const Line* line = units.get("length");
        line && (file_.length_unit = line->value(0, 1)) <= 0)
      line->fail("the unit of length must be positive.");
    if (const Line* line = units.get("angle")) {
      const std::string_view unit = line->take(1)[0];
      if (!has(kAngleUnits, unit))
        line->fail("the unit of angle must be 'deg' or 'rad'; got " + quoted(unit) + ".");
      file_.radians = unit[0] == 'r';
    }
  }

  // Turns by the x, y and z `angles` about the fixed axes, in the order that ends the line.
  Eigen::Matrix3d rotation(const Line& line, size_t count, const Eigen::Vector3d& angles) const {
    const std::string_view order = line.take(count).back();
    if (order.size() != 3 || !std::is_permutation(order.begin(), order.end(), "xyz"))
      line.fail("the order of rotation must be like XYZ; got " + quoted(order) + ".");
    Eigen::Matrix3d turn = Eigen::Matrix3d::Identity();
    for (const char letter : order) {
      const int axis = letter - 'x';
      const double angle = angles[axis] * (file_.radians ? 1 : kDegree);
      turn.applyOnTheLeft((axis + 1) % 3, (axis + 2) % 3,
                          Eigen::JacobiRotation<double>(std::cos(angle), -std::sin(angle)));
    }
    return turn;
  }

  void read_root(const Block& root, size_t line) {
    if (root.get("position")) file_.origin = root["position"].vector();
    Bone bone{-1, Eigen::Matrix3d::Identity(), Eigen::Vector3d::Zero(), 0,
              read_freedoms(root["order"], false)};
    Eigen::Vector3d angles = Eigen::Vector3d::Zero();
    if (root.get("orientation")) angles = root["orientation"].vector();
    if (!angles.isZero(0) || root.get("axis")) bone.axes = rotation(root["axis"], 1, angles);
    add("root", line, bone, nullptr);
  }

  void read_bone(const Block& block) {
    const Line &name = block["name"], &direction = block["direction"];
    if (indices_.count(name.take(1)[0]))
      name.fail("there is already a bone named " + quoted(name.words[0]) + ".");
    Bone bone{-1, {}, direction.vector(), block["length"].value(0, 1), {}};
    const double norm = std::hypot(bone.direction[0], bone.direction[1], bone.direction[2]);
    if (bone.length != 0 && norm == 0)
      direction.fail("a bone that has a length needs a direction that is not zero.");
    if (norm > 0) bone.direction /= norm;
    bone.axes = rotation(block["axis"], 4, block["axis"].vector(4));
    if (block.get("dof")) bone.freedoms = read_freedoms(block["dof"], true);
    add(name.words[0], name.number, bone, block.get("limits"));
  }

  void add(std::string_view name, size_t line, const Bone& bone, const Line* given) {
    const size_t count = 2 * bone.freedoms.size();
    if (given) given->take(count);
    std::vector<double> limits;
    for (size_t i = 0; i < count; ++i) {
      const double unit = file_.radians && turns(bone.freedoms[i / 2]) ? kDegree : 1;
      limits.push_back(given   ? given->value(i, count, false) / unit
                       : i % 2 ? kInfinity
                               : -kInfinity);
    }
    indices_[name] = entries_.size();
    entries_.push_back({name, line, bone, std::move(limits)});
  }

  void read_children(const Line& line) {
    const auto index = [&](std::string_view name) {
      const auto found = indices_.find(name);
      if (found == indices_.end())
        line.fail("no bone named " + quoted(name) + " is defined under :bonedata.");
      return found->second;
    };
    const Index parent = index(line.key);
    for (const auto child : line.words) {
      Bone& bone = entries_[index(child)].bone;
      if (child == "root" || bone.parent >= 0)
        line.fail(quoted(child) + " is the root, or already has a parent.");
      bone.parent = parent;
    }
  }

  void place_parents_first(size_t hierarchy_line) {
    std::vector<Index> places(entries_.size(), -1), chain;
    for (size_t i = 0; i < entries_.size(); ++i) {
      for (Index link = i; link >= 0 && places[link] < 0; link = entries_[link].bone.parent) {
        if (chain.size() == entries_.size() || (link > 0 && entries_[link].bone.parent < 0))
          fail_at(entries_[i].line, ":hierarchy (line " + to_string(hierarchy_line) +
                                        ") does not join " + quoted(entries_[i].name) +
                                        " to the root.");
        chain.push_back(link);
      }
      for (; !chain.empty(); chain.pop_back()) {
        auto& [name, line, bone, limits] = entries_[chain.back()];
        places[chain.back()] = file_.bones.size();
        if (bone.parent >= 0) bone.parent = places[bone.parent];
        file_.names.emplace_back(name);
        file_.bones.push_back(std::move(bone));
        file_.limits.insert(file_.limits.end(), limits.begin(), limits.end());
      }
    }
  }

  std::vector<Entry> entries_;
  std::map<std::string_view, Index> indices_;
  AsfFile file_;
};
}  // namespace

AsfFile parse_asf(std::string_view text) { return Parser().run(text); }
}  // namespace kernfold
