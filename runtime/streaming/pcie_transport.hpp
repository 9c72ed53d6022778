#pragma once

#include <optional>

#include "runtime/streaming/pipeline.hpp"
#include "runtime/streaming/stager.hpp"

namespace tilewright {

/// Moves tiles between memory and the device. Pageable arguments are staged, unless they are pinned
/// for the run.
class PcieTransport final : public Transport {
 public:
  PcieTransport(const Plan& plan, const PerArgument<Access>& access, Device& device, Meter& meter);

  /// Pins the pageable arguments until `unpin`. Any that cannot be pinned is still staged.
  void pin(const Arguments& arguments);
  /// No stream may be using them.
  void unpin();

  /// PCIe may copy short rows that lie far apart at a third of its speed. From now on such uploads
  /// are gathered in staging buffers, even from pinned memory.
  void gather_short_rows() { gathers_ = true; }

  void upload(const TileTransfer& transfer, Stream& stream) override;
  void download(const TileTransfer& transfer, Stream& stream) override;
  void upload_box(const BoxTransfer& transfer, Stream& stream) override;
  void download_box(const BoxTransfer& transfer, Stream& stream) override;
  void finish() override;

 private:
  void move(Stage stage, int index, const Matrix& to, const Matrix& from, Stream& stream);
  void move_box(Stage stage, const BoxTransfer& transfer, Stream& stream);
  Stager& stager();

  const Plan& plan_;
  PerArgument<Access> access_;
  Device& device_;
  Meter& meter_;
  PerArgument<Memory> pins_;
  bool gathers_ = false;
  std::optional<Stager> stager_;  ///< Made when it is first needed.
};

}  // namespace tilewright
