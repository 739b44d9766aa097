#include "learn/backend/onednn.hpp"

#include <omp.h>

#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <utility>

#include "sim/core/recording.hpp"

namespace echofield::learn {
namespace {

using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
constexpr auto kDirect = dnnl::algorithm::convolution_direct;

/// Bounds the memory of generated code when every scene has another shape.
constexpr std::size_t kMaxPlans = 2048;

using Pass = ConvolutionPass;

dnnl::memory::data_type type_of(const ConvolutionProblem& p) {
  using Type = dnnl::memory::data_type;
  return p.precision == Precision::bf16 ? Type::bf16 : Type::f32;
}

Layout image_layout(const ConvolutionProblem& p, Shape s) {
  return {{s.samples, s.channels, s.rows, s.columns}, type_of(p), Tag::nhwc};
}

dnnl::memory::dims weight_sizes(const ConvolutionProblem& p) {
  if (p.groups == 1) return {p.output_channels, p.input.channels, p.kernel, p.kernel};
  return {p.groups, p.output_channels / p.groups, p.input.channels / p.groups, p.kernel, p.kernel};
}

Layout stored_weight_layout(const ConvolutionProblem& p) {
  return {weight_sizes(p), type_of(p), p.groups == 1 ? Tag::ohwi : Tag::gohwi};
}

/// Version 2 describes the operation in an object of its own; version 3 takes the same arguments
/// directly. `hint` is the forward description, which backward passes need.
template <class Primitive, class... Arguments, class... Hint>
typename Primitive::primitive_desc describe(const dnnl::engine& engine,
                                            const std::tuple<Arguments...>& operation,
                                            const Hint&... hint) {
  // Otherwise every cached primitive could keep a scratch buffer of its own.
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return std::apply(
      [&](const auto&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
        return typename Primitive::primitive_desc(engine, arguments..., hint..., attributes);
#else
        return typename Primitive::primitive_desc(typename Primitive::desc(arguments...),
                                                  attributes, engine, hint...);
#endif
      },
      operation);
}

/// One pass of one problem. Images stay NHWC; weights go through the layout that oneDNN likes best.
struct PassPlan {
  dnnl::primitive convolution;
  dnnl::reorder reorder;
  dnnl::memory input, output, stored_weights, packed_weights, scratch;
};

class OneDnn final : public Backend {
 public:
  // Ranks already fill the cores when Kokkos is serial.
  OneDnn() { omp_set_num_threads(device::concurrency()); }

  std::string_view name() const override { return "oneDNN"; }

  std::string obstacle_to(Precision precision) const override {
    if (precision == Precision::tf32) return "it needs an NVIDIA GPU, and this runs on a CPU";
    try {
      make_plan({{1, 3, 3, 16}, 16, 3, 1, 1, 1, precision}, Pass::weight_gradient);
      return {};
    } catch (const dnnl::error& error) {
      if (error.status != dnnl_unimplemented) throw;
      return "oneDNN cannot train in it on this processor (on x86 it needs AVX-512)";
    }
  }

  void multiply(const MatrixProduct& p, const float* a, const float* b, float* c) override {
    device::stand_in("learn::multiply", [=] {
      dnnl::error::wrap_c_api(
          dnnl_sgemm(p.a_transposed ? 'T' : 'N', p.b_transposed ? 'T' : 'N', p.rows, p.columns,
                     p.depth, 1.0F, a, p.a_transposed ? p.rows : p.depth, b,
                     p.b_transposed ? p.depth : p.columns, 0.0F, c, p.columns),
          "oneDNN could not multiply two matrices");
    });
  }

 private:
  template <class Primitive>
  PassPlan make_plan(const ConvolutionProblem& problem, Pass pass,
                     const typename Primitive::primitive_desc& description) const {
    const auto unbound = [&](const Layout& layout) {
      return dnnl::memory(layout, engine_, DNNL_MEMORY_NONE);
    };
    const bool unpacks = pass == Pass::weight_gradient;
    PassPlan plan;
    plan.convolution = Primitive(description);
    plan.input = unbound(image_layout(problem, problem.input));
    plan.output = unbound(image_layout(problem, problem.output()));
    plan.stored_weights = unbound(stored_weight_layout(problem));
    plan.packed_weights = unbound(
        description.query_md(unpacks ? dnnl::query::diff_weights_md : dnnl::query::weights_md));
    plan.scratch = unbound(description.scratchpad_desc());
    plan.reorder = unpacks ? dnnl::reorder(plan.packed_weights, plan.stored_weights)
                           : dnnl::reorder(plan.stored_weights, plan.packed_weights);
    return plan;
  }

  PassPlan make_plan(const ConvolutionProblem& problem, Pass pass) const {
    const dnnl::memory::dims stride{problem.stride, problem.stride};
    const dnnl::memory::dims padding{problem.padding, problem.padding};
    const auto operation =
        std::tuple(kDirect, image_layout(problem, problem.input),
                   Layout(weight_sizes(problem), type_of(problem), Tag::any),
                   image_layout(problem, problem.output()), stride, padding, padding);
    using Forward = dnnl::convolution_forward;
    using Data = dnnl::convolution_backward_data;
    using Weights = dnnl::convolution_backward_weights;
    const auto forward = describe<Forward>(
        engine_, std::tuple_cat(std::tuple(dnnl::prop_kind::forward_training), operation));
    if (pass == Pass::forward) return make_plan<Forward>(problem, pass, forward);
    if (pass == Pass::data_gradient) {
      return make_plan<Data>(problem, pass, describe<Data>(engine_, operation, forward));
    }
    return make_plan<Weights>(problem, pass, describe<Weights>(engine_, operation, forward));
  }

  void run(const ConvolutionProblem& problem, Pass pass, const void* input, const void* weights,
           const void* output) override {
    device::stand_in("learn::convolve",
                     [=, this] { execute(problem, pass, input, weights, output); });
  }

  void execute(const ConvolutionProblem& problem, Pass pass, const void* input, const void* weights,
               const void* output) {
    auto found = plans_.find({problem, pass});
    if (found == plans_.end()) {
      if (plans_.size() >= kMaxPlans) plans_.clear();
      found = plans_.emplace(std::pair(problem, pass), make_plan(problem, pass)).first;
    }
    PassPlan& plan = found->second;
    plan.input.set_data_handle(const_cast<void*>(input));
    plan.output.set_data_handle(const_cast<void*>(output));
    plan.stored_weights.set_data_handle(const_cast<void*>(weights));
    lend(packed_weights_, plan.packed_weights);
    lend(scratch_, plan.scratch);

    const bool unpacks = pass == Pass::weight_gradient;
    if (!unpacks) plan.reorder.execute(stream_, plan.stored_weights, plan.packed_weights);
    plan.convolution.execute(
        stream_, {{pass == Pass::data_gradient ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, plan.input},
                  {unpacks ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, plan.packed_weights},
                  {pass == Pass::forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, plan.output},
                  {DNNL_ARG_SCRATCHPAD, plan.scratch}});
    if (unpacks) plan.reorder.execute(stream_, plan.packed_weights, plan.stored_weights);
    stream_.wait();
  }

  static void lend(DeviceArray<char>& buffer, dnnl::memory& memory) {
    buffer.resize(memory.get_desc().get_size());
    memory.set_data_handle(buffer.data());
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<std::pair<ConvolutionProblem, Pass>, PassPlan> plans_;
  DeviceArray<char> packed_weights_{"learn::packed_weights"};
  DeviceArray<char> scratch_{"learn::scratch"};
};

}  // namespace

std::unique_ptr<Backend> onednn_backend() { return std::make_unique<OneDnn>(); }

}  // namespace echofield::learn
