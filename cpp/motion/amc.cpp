#include "motion/amc.hpp"

#include <charconv>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "linalg/parallel.hpp"
#include "motion/words.hpp"

namespace kernfold {
namespace {
using namespace acclaim;
constexpr std::int64_t kFarthestFrame = std::int64_t(1) << 62;  // So that differences fit.

template <class Number>
void append(std::string& text, Number number) {
  char digits[32];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

class Parser {
 public:
  Parser(const std::vector<std::string>& bones, const std::vector<Index>& widths)
      : bones_(bones), widths_(widths), seen_(bones.size()) {
    require(bones.size() == widths.size(), "Each bone needs its number of channels.");
    for (size_t b = 0; b < bones.size(); ++b) {
      require(widths[b] >= 0, "A bone cannot have fewer than no channels.");
      indices_[bones[b]] = b;
      offsets_.push_back(channels_);
      channels_ += widths[b];
    }
  }

  AmcFile run(std::string_view text) {
    for_each_line(text, [&](size_t line, const Words& words) { line_ = line, read_line(words); });
    if (file_.frames.empty()) fail("the file ends before its first frame.");
    require_whole_frame("The file seems to be cut off.");
    file_.values = Eigen::Map<RowMatrix>(values_.data(), file_.frames.size(), channels_);
    return std::move(file_);
  }

 private:
  [[noreturn]] void fail(const std::string& message) const { fail_at(line_, message); }

  void read_line(const Words& words) {
    if (words[0][0] == ':') return read_keyword(words);
    if (words.size() == 1)
      if (const auto number = parse<std::int64_t>(words[0])) return start_frame(*number);
    if (file_.frames.empty())
      fail("expected a keyword or the first frame's number, but found " + quoted(words[0]) +
           ". A comment starts with #, and the text must be ASCII or UTF-8.");
    read_bone(words);
  }

  void read_keyword(const Words& words) {
    if (!file_.frames.empty())
      fail("the keyword " + quoted(words[0]) +
           " comes after the first frame. Are two files joined?");
    if (words[0] == ":bonedata" || words[0] == ":root")
      fail("this is a skeleton (ASF), not a motion (AMC).");
    if (words[0] == ":degrees" || words[0] == ":radians") file_.radians = words[0] == ":radians";
    if (words[0] == ":samples-per-second") {
      file_.frame_rate = words.size() == 2 ? parse<double>(words[1]) : std::nullopt;
      if (!(file_.frame_rate > 0.0 && std::isfinite(*file_.frame_rate)))
        fail(":samples-per-second needs one positive number.");
    }
  }

  void start_frame(std::int64_t number) {
    if (file_.frames.size() % 256 == 0) check_interrupt();
    if (number <= -kFarthestFrame || number >= kFarthestFrame)
      fail("the frame number is too large.");
    if (!file_.frames.empty()) {
      require_whole_frame("Is a line lost, or is this the wrong skeleton?");
      if (number <= file_.frames.back())
        fail("frame " + std::to_string(number) + " comes after frame " +
             std::to_string(file_.frames.back()) + "; frame numbers must increase.");
    }
    file_.frames.push_back(number);
    values_.resize(values_.size() + channels_);
    seen_.assign(seen_.size(), false);
  }

  void require_whole_frame(const char* hint) const {
    for (size_t b = 0; b < bones_.size(); ++b)
      if (widths_[b] > 0 && !seen_[b])
        fail("frame " + std::to_string(file_.frames.back()) + " ends with no values for " +
             quoted(bones_[b]) + ". " + hint);
  }

  void read_bone(const Words& words) {
    const auto found = indices_.find(words[0]);
    if (found == indices_.end())
      fail(quoted(words[0]) + " is neither a frame number nor a bone of the skeleton.");
    const size_t b = found->second;
    if (seen_[b])
      fail(quoted(words[0]) + " appears twice in frame " + std::to_string(file_.frames.back()) +
           ". Is a frame number lost?");
    if (static_cast<Index>(words.size()) - 1 != widths_[b])
      fail("the skeleton gives " + quoted(words[0]) + " " + std::to_string(widths_[b]) +
           " channels, but the line has " + std::to_string(words.size() - 1) +
           " values. Is the file cut off, made for another skeleton, or using decimal commas?");
    seen_[b] = true;
    double* frame = values_.data() + values_.size() - channels_;
    for (Index i = 0; i < widths_[b]; ++i) {
      const auto value = parse<double>(words[i + 1]);
      if (!value || !std::isfinite(*value)) fail(quoted(words[i + 1]) + " is not a finite number.");
      frame[offsets_[b] + i] = *value;
    }
  }

  const std::vector<std::string>& bones_;
  const std::vector<Index>& widths_;
  std::unordered_map<std::string_view, size_t> indices_;
  std::vector<Index> offsets_;
  std::vector<bool> seen_;  // In this frame.
  std::vector<double> values_;
  Index channels_ = 0;
  size_t line_ = 1;
  AmcFile file_;
};
}  // namespace

AmcFile parse_amc(std::string_view text, const std::vector<std::string>& bones,
                  const std::vector<Index>& widths) {
  return Parser(bones, widths).run(text);
}

std::string format_amc(const std::vector<std::int64_t>& frames, RowMatrixView values,
                       const std::vector<std::string>& bones, const std::vector<Index>& widths) {
  require(bones.size() == widths.size() && Index(frames.size()) == values.rows() &&
              std::all_of(widths.begin(), widths.end(), [](Index width) { return width >= 0; }) &&
              std::accumulate(widths.begin(), widths.end(), Index(0)) == values.cols(),
          "There must be a value for each frame and each channel of each bone.");
  std::string text;
  text.reserve(16 * values.size());
  for (Index t = 0; t < values.rows(); ++t) {
    append(text, frames[t]);
    const double* value = values.row(t).data();
    for (size_t b = 0; b < bones.size(); ++b) {
      if (widths[b] > 0) (text += '\n') += bones[b];
      for (Index i = 0; i < widths[b]; ++i) append(text += ' ', *value++);
    }
    text += '\n';
  }
  return text;
}
}  // namespace kernfold
