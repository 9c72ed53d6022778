#include "user/program/tracer/driver_calls.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "user/program/kernel_name.hpp"
#include "user/program/tracer/copies.hpp"
#include "user/program/tracer/driver.hpp"
#include "user/program/tracer/log.hpp"

namespace tilewright::tracer {
namespace {

using GraphCopies = std::vector<std::pair<CUgraphNode, Copy>>;

struct State {
  std::mutex mutex;
  std::map<std::string, std::vector<program::OutputParameter>, std::less<>> signatures;
  std::map<CUdeviceptr, std::pair<unsigned long long, std::string_view>> recorded_outputs;
  std::map<CUgraphExec, GraphCopies> graphs;
};

// It is never destroyed, because a program may call CUDA from the destructor of a global.
State& state() {
  static auto* const only = new State;
  return *only;
}

/// A kernel's signature is the one place that says which type of number a buffer holds.
void record_outputs(const char* symbol, void** arguments) {
  if (symbol == nullptr || arguments == nullptr) return;
  const std::lock_guard lock(state().mutex);
  auto known = state().signatures.find(std::string_view(symbol));
  if (known == state().signatures.end()) {
    known = state()
                .signatures.emplace(symbol, program::output_parameters(program::demangled(symbol)))
                .first;
  }
  for (const auto& [position, type] : known->second) {
    CUdeviceptr address = 0;
    std::memcpy(&address, arguments[position], sizeof(address));
    if (address == 0) continue;
    const Memory memory = Memory::at(address);
    const std::pair now(memory.buffer, type);
    if (memory.type == 0 || std::exchange(state().recorded_outputs[address], now) == now) continue;
    const bool host_reads_it = memory.managed != 0 || memory.type == CU_MEMORYTYPE_HOST;
    record("output", memory.buffer, address, type, host_reads_it ? "host" : "device");
  }
}

void add_copy_nodes(CUgraph graph, GraphCopies& copies) {
  std::size_t count = 0;
  DRIVER(cuGraphGetNodes)(graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) DRIVER(cuGraphGetNodes)(graph, nodes.data(), &count);
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    DRIVER(cuGraphNodeGetType)(node, &type);
    CUDA_MEMCPY3D copy{};
    CUgraph child = nullptr;
    if (type == CU_GRAPH_NODE_TYPE_MEMCPY &&
        DRIVER(cuGraphMemcpyNodeGetParams)(node, &copy) == CUDA_SUCCESS)
      copies.emplace_back(node, to_host(copy));
    if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
        DRIVER(cuGraphChildGraphNodeGetGraph)(node, &child) == CUDA_SUCCESS)
      add_copy_nodes(child, copies);
  }
}

/// An executable graph cannot be asked for its nodes, so they are noted when it is made or updated.
void note_graph(CUgraphExec executable, CUgraph graph) {
  GraphCopies copies;
  add_copy_nodes(graph, copies);
  const std::lock_guard lock(state().mutex);
  state().graphs[executable] = std::move(copies);
}

void note_node(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D& changed) {
  const std::lock_guard lock(state().mutex);
  for (auto& [own, copy] : state().graphs[executable]) {
    if (own == node) copy = to_host(changed);
  }
}

Copy copies_of(CUgraphExec executable) {
  const std::lock_guard lock(state().mutex);
  Copy all;
  for (const auto& [node, copy] : state().graphs[executable])
    all.insert(all.end(), copy.begin(), copy.end());
  return all;
}

// What each kind of call copies, found from the names of its arguments.
template <class Arguments>
Copy copied_by(const Arguments& call) {
  if constexpr (requires { call.pCopy; }) {
    return to_host(*call.pCopy);
  } else if constexpr (requires { call.srcDevice; }) {
    return to_host(reinterpret_cast<CUdeviceptr>(call.dstHost), call.srcDevice, call.ByteCount);
  } else if constexpr (requires { call.srcArray; }) {
    return to_host(reinterpret_cast<CUdeviceptr>(call.dstHost), 0, call.ByteCount);
  } else if constexpr (requires { call.hGraphExec; }) {
    return copies_of(call.hGraphExec);
  } else if constexpr (requires { call.dsts; }) {
    Copy all;
    for (std::size_t i = 0; i < call.count; ++i)
      std::ranges::copy(to_host(call.dsts[i], call.srcs[i], call.sizes[i]),
                        std::back_inserter(all));
    return all;
  } else if constexpr (requires { call.opList; }) {
    for (std::size_t i = 0; i < call.numOps; ++i) {
      const auto& to = call.opList[i].dst;
      if (to.type == CU_MEMCPY_OPERAND_TYPE_POINTER &&
          Memory::at(to.op.ptr.ptr).type != CU_MEMORYTYPE_DEVICE)
        record("output", 0, to.op.ptr.ptr, "unknown", "host");  // These bytes are not kept.
    }
    return {};
  } else {
    return to_host(call.dst, call.src, call.ByteCount);
  }
}

template <class Arguments>
void follow(const CUpti_CallbackData& data, bool per_thread) {
  const auto& call = *static_cast<const Arguments*>(data.functionParams);
  if constexpr (requires { call.kernelParams; }) {
    record_outputs(data.symbolName, call.kernelParams);
  } else if constexpr (requires { call.phGraphExec; }) {
    note_graph(*call.phGraphExec, call.hGraph);
  } else if constexpr (requires { call.hGraph; }) {
    note_graph(call.hGraphExec, call.hGraph);
  } else if constexpr (requires { call.copyParams; }) {
    note_node(call.hGraphExec, call.hNode, *call.copyParams);
  } else if constexpr (requires { call.nodeParams; }) {
    if (call.nodeParams->type == CU_GRAPH_NODE_TYPE_MEMCPY)
      note_node(call.hGraphExec, call.hNode, call.nodeParams->memcpy.copyParams);
  } else if constexpr (requires { call.hStream; }) {
    keep(copied_by(call),
         per_thread && call.hStream == nullptr ? CU_STREAM_PER_THREAD : call.hStream);
  } else {
    keep(copied_by(call), std::nullopt);
  }
}

}  // namespace

// A function that uses a stream has a twin with the same arguments, for programs that were compiled
// with a default stream for each thread. The twin's name ends in _ptds or _ptsz.
#define FOLLOW(function)                   \
  case CUPTI_DRIVER_TRACE_CBID_##function: \
    return follow<function##_params>(call, false)
#define FOLLOW_TWINS(function, twin)                \
  case CUPTI_DRIVER_TRACE_CBID_##function:          \
  case CUPTI_DRIVER_TRACE_CBID_##function##_##twin: \
    return follow<function##_##twin##_params>(call, id != CUPTI_DRIVER_TRACE_CBID_##function)

void follow_data(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  switch (id) {
    FOLLOW_TWINS(cuMemcpy, ptds);
    FOLLOW_TWINS(cuMemcpyDtoH_v2, ptds);
    FOLLOW_TWINS(cuMemcpyAtoH_v2, ptds);
    FOLLOW_TWINS(cuMemcpy2D_v2, ptds);
    FOLLOW_TWINS(cuMemcpy2DUnaligned_v2, ptds);
    FOLLOW_TWINS(cuMemcpy3D_v2, ptds);
    FOLLOW_TWINS(cuMemcpyAsync, ptsz);
    FOLLOW_TWINS(cuMemcpyDtoHAsync_v2, ptsz);
    FOLLOW_TWINS(cuMemcpyAtoHAsync_v2, ptsz);
    FOLLOW_TWINS(cuMemcpy2DAsync_v2, ptsz);
    FOLLOW_TWINS(cuMemcpy3DAsync_v2, ptsz);
    FOLLOW_TWINS(cuMemcpyBatchAsync, ptsz);
    FOLLOW_TWINS(cuMemcpy3DBatchAsync, ptsz);
#if CUDA_VERSION >= 13000
    FOLLOW_TWINS(cuMemcpyBatchAsync_v2, ptsz);
    FOLLOW_TWINS(cuMemcpy3DBatchAsync_v2, ptsz);
#endif
    FOLLOW_TWINS(cuLaunchKernel, ptsz);
    FOLLOW_TWINS(cuLaunchKernelEx, ptsz);
    FOLLOW_TWINS(cuLaunchCooperativeKernel, ptsz);
    FOLLOW_TWINS(cuGraphLaunch, ptsz);
    FOLLOW_TWINS(cuGraphInstantiateWithParams, ptsz);
    FOLLOW(cuGraphInstantiate);
    FOLLOW(cuGraphInstantiate_v2);
    FOLLOW(cuGraphInstantiateWithFlags);
    FOLLOW(cuGraphExecUpdate);
    FOLLOW(cuGraphExecUpdate_v2);
    FOLLOW(cuGraphExecMemcpyNodeSetParams);
    FOLLOW(cuGraphExecNodeSetParams);
    default:
      return;
  }
}

}  // namespace tilewright::tracer
