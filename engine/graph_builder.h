#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// Adds nodes to a model's main graph, as TensorFlow's Python API does. A call that fails adds nothing. The
/// model must outlive the builder.
class GraphBuilder {
 public:
  /// One argument of an op: a tensor, or in braces a list of them.
  struct Input {
    Input(Port tensor) : tensors{tensor} {}
    Input(std::vector<Port> list) : tensors(std::move(list)), is_list(true) {}
    Input(std::initializer_list<Port> list) : tensors(list), is_list(true) {}

    std::vector<Port> tensors;
    bool is_list = false;
  };

  /// Applies to the nodes that are added while it lives. Scopes nest.
  class [[nodiscard]] Scope {
   public:
    ~Scope() { builder_.contexts_.pop_back(); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    friend GraphBuilder;
    explicit Scope(GraphBuilder& builder) : builder_(builder) {}

    GraphBuilder& builder_;
  };

  explicit GraphBuilder(Model& model);

  /// The node's first output. Attributes that follow from the inputs, such as T and N, are inferred. The node
  /// is named `name`, or else as its op, with a suffix if that is taken.
  Port add(std::string_view op, const std::vector<Input>& inputs = {}, const Attrs& attrs = {},
           std::string_view name = {});
  Port placeholder(std::string_view name, DType dtype, Shape shape = {});
  Port constant(const Tensor& value, std::string_view name = {});

  /// Puts "name/" before names.
  Scope name_scope(std::string_view name);
  /// Takes the place of the device of an outer scope; empty for none.
  Scope device(std::string device);
  /// The nodes of these tensors run first, as do those of outer scopes.
  Scope control_dependencies(const std::vector<Port>& tensors);

  /// Only a SavedModel stores collections.
  void add_to_collection(const std::string& collection, Port tensor);
  /// Makes the tensors a signature's inputs and outputs, under these keys.
  void add_signature(const std::string& name, const std::map<std::string, Port>& inputs,
                     const std::map<std::string, Port>& outputs);

 private:
  struct Context {
    std::string prefix;
    std::string device;
    std::vector<NodeId> control_inputs;
  };

  Context& enter_context();
  void check_tensor(Port tensor) const;
  std::string full_name(Port tensor) const;

  Model& model_;
  std::vector<Context> contexts_{1};
};

}  // namespace graft
