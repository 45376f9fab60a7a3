#include <algorithm>
#include <unordered_map>

#include "engine/base/file.h"
#include "engine/interpreter/kernels/stateful/parts.h"
#include "engine/interpreter/kernels/stateful/vocabulary.h"
#include "engine/tensor/convert.h"

namespace graft::stateful {
namespace {

Dims table_value_dims(const Node& node) {
  const AttrValue* shape = node.find_attr("value_shape");
  return shape == nullptr ? Dims{} : shape->shape().dims();
}

class LookupTable : public Resource {
 public:
  /// A dense table's inputs are the keys that mark its unused buckets.
  LookupTable(const KernelCall& call, const SavedTable* saved)
      : key_dtype(call.attr("key_dtype").dtype()),
        value_dtype(call.attr("value_dtype").dtype()),
        is_mutable(call.node.op->name.starts_with("Mutable")),
        name_(call.node.name),
        value_dims_(table_value_dims(call.node)),
        is_initialized_(is_mutable) {
    if (!call.inputs.empty()) key_dims_ = call.input(0).dims();
    if (element_count(key_dims_) == 0) fail("a key cannot be empty");
    for (const Tensor& marker : call.inputs) markers_.push_back(key_at(marker.reshaped(key_dims_), 0));
    if (saved != nullptr) import(saved->keys.read(), saved->values.read());
  }

  bool is_initialized() const { return is_initialized_; }
  int64_t size() const { return std::ssize(entries_); }

  /// Replaces the content. A constant table takes only the content that it already has, if any.
  void import(const Tensor& keys, const Tensor& values) {
    if (is_mutable) entries_.clear();
    const int64_t before = size();
    put(keys, values);
    if (!is_mutable && is_initialized_ && size() != before)
      fail("table '{}' was initialized with other entries", name_);
    is_initialized_ = true;
  }

  void insert(const Tensor& keys, const Tensor& values) {
    if (Shape(batch_dims(keys)).concatenate(value_dims_) != Shape(values.dims())) {
      fail("{} are no values for {}", describe_type(values), describe_type(keys));
    }
    for (int64_t i = 0; i < key_count(keys); ++i) usable_key_at(keys, i);
    put(keys, values);
  }

  void remove(const Tensor& keys) {
    for (int64_t i = 0; i < key_count(keys); ++i) entries_.erase(usable_key_at(keys, i));
  }

  Tensor find(const Tensor& keys, const Tensor& fallback) const {
    if (!is_initialized_) fail("table '{}' is not initialized: run its initializer first", name_);
    Tensor found =
        Tensor::uninitialized(value_dtype, Shape(batch_dims(keys)).concatenate(value_dims_).dims());
    const bool is_per_key = is_mutable && fallback.dims() == found.dims();
    if (!is_per_key && fallback.dims() != value_dims_)
      fail("the default cannot be {}", describe_type(fallback));
    const int64_t width = element_count(value_dims_);
    for (int64_t i = 0, count = key_count(keys); i < count; ++i) {
      const auto entry = entries_.find(usable_key_at(keys, i));
      if (entry == entries_.end()) {
        copy_elements(fallback, is_per_key ? i * width : 0, found, i * width, width);
      } else {
        copy_elements(entry->second.batch->values, entry->second.row * width, found, i * width, width);
      }
    }
    return found;
  }

  /// TensorFlow promises no order. This one is the same on every run.
  Tensors exported() const {
    if (!markers_.empty()) unsupported("cannot export the buckets of a dense table");
    const std::map<std::string, Entry> sorted(entries_.begin(), entries_.end());
    Tensor keys = Tensor::uninitialized(key_dtype, {size()});
    Tensor values = Tensor::uninitialized(value_dtype, Shape{size()}.concatenate(value_dims_).dims());
    const int64_t width = element_count(value_dims_);
    int64_t row = 0;
    for (const auto& [key, entry] : sorted) {
      copy_elements(entry.batch->keys, entry.row, keys, row, 1);
      copy_elements(entry.batch->values, entry.row * width, values, row++ * width, width);
    }
    return {keys, values};
  }

  const DType key_dtype;
  const DType value_dtype;
  const bool is_mutable;

 private:
  struct Batch {
    Tensor keys;
    Tensor values;
  };
  struct Entry {
    std::shared_ptr<const Batch> batch;
    int64_t row;
  };

  int64_t key_count(const Tensor& keys) const { return keys.size() / element_count(key_dims_); }

  Dims batch_dims(const Tensor& keys) const {
    const Dims& dims = keys.dims();
    if (dims.size() < key_dims_.size() || !std::equal(key_dims_.rbegin(), key_dims_.rend(), dims.rbegin())) {
      fail("{} are no keys of shape {}", describe_type(keys), to_string(key_dims_));
    }
    return {dims.begin(), dims.end() - std::ssize(key_dims_)};
  }

  std::string key_at(const Tensor& keys, int64_t row) const {
    if (keys.dtype() != key_dtype)
      fail("the keys of table '{}' are {}, not {}", name_, to_string(key_dtype), describe_type(keys));
    const int64_t width = element_count(key_dims_);
    if (key_dtype != DType::string) {
      const size_t bytes = width * element_size(key_dtype);
      return std::string(keys.bytes().substr(row * bytes, bytes));
    }
    if (width == 1) return keys.values<std::string>()[row];
    return format_values(keys.part(row * width, {width}), width);
  }

  std::string usable_key_at(const Tensor& keys, int64_t row) const {
    std::string key = key_at(keys, row);
    if (std::ranges::count(markers_, key) > 0) fail("a table's empty or deleted key cannot be used as a key");
    return key;
  }

  void put(const Tensor& keys, const Tensor& values) {
    const int64_t width = element_count(value_dims_);
    const int64_t count = key_count(keys);
    const bool fits = width == 0 || (values.size() % width == 0 && values.size() / width == count);
    if (values.dtype() != value_dtype || !fits)
      fail("{} are no values for {}", describe_type(values), describe_type(keys));
    const auto batch = std::make_shared<const Batch>(Batch{keys, values});
    for (int64_t row = 0; row < count; ++row) {
      std::string key = key_at(keys, row);
      if (std::ranges::count(markers_, key) > 0) continue;
      Entry& entry = entries_[std::move(key)];
      if (!is_mutable && entry.batch &&
          !identical(entry.batch->values.part(entry.row, {}), values.part(row, {}))) {
        fail("table '{}' is given two values for the key {}", name_, format_element(keys, row));
      }
      entry = {batch, row};
    }
  }

  std::string name_;
  Dims key_dims_;
  Dims value_dims_;
  std::vector<std::string> markers_;
  bool is_initialized_;
  std::unordered_map<std::string, Entry> entries_;
};

std::shared_ptr<LookupTable> table_of(const KernelCall& call) {
  return object_at<LookupTable>(call, 0, "a table");
}

std::shared_ptr<LookupTable> mutable_table_of(const KernelCall& call) {
  std::shared_ptr<LookupTable> table = table_of(call);
  if (!table->is_mutable) fail("a HashTable cannot be changed");
  return table;
}

Tensors declare_table(const KernelCall& call) {
  if (call.node.op->name.starts_with("Anonymous")) {
    return {Tensor::of_object(DType::resource, std::make_shared<LookupTable>(call, nullptr))};
  }
  std::shared_ptr<Resource>& table = state_of(call).declared_by(call.node);
  if (!table) table = std::make_shared<LookupTable>(call, state_of(call).saved_table(call.node));
  return {Tensor::of_object(DType::resource, table)};
}

Tensors import_entries(const KernelCall& call) {
  table_of(call)->import(call.input(1), call.input(2));
  return {};
}

Tensors import_text_file(const KernelCall& call) {
  const std::shared_ptr<LookupTable> table = table_of(call);
  if (table->is_mutable) fail("only a HashTable is initialized from a file");
  if (table->is_initialized()) return {};
  const std::filesystem::path file = state_of(call).model_file(call.input(1).item<std::string>());
  const auto [keys, values] = read_vocabulary(file, call.node, table->key_dtype, table->value_dtype);
  table->import(keys, values);
  return {};
}

Tensors insert_entries(const KernelCall& call) {
  mutable_table_of(call)->insert(call.input(1), call.input(2));
  return {};
}

Tensors remove_entries(const KernelCall& call) {
  mutable_table_of(call)->remove(call.input(1));
  return {};
}

Tensors find_entries(const KernelCall& call) { return {table_of(call)->find(call.input(1), call.input(2))}; }
Tensors export_entries(const KernelCall& call) { return table_of(call)->exported(); }
Tensors count_entries(const KernelCall& call) { return {Tensor::scalar(table_of(call)->size())}; }

Tensors read_model_file(const KernelCall& call) {
  const FileContent content = read_file(state_of(call).model_file(call.input(0).item<std::string>()));
  return {Tensor::scalar(std::string(content.bytes))};
}

/// The content shape is that of one value, and is given only for tables whose keys are scalars. The shape
/// of an old table's handle is left open, since TensorFlow holds it as two strings.
std::vector<TensorFacts> table_facts(const ShapeCall& call) {
  const bool has_scalar_keys = call.inputs.empty() || call.shape(0).rank() == 0;
  const Shape content = has_scalar_keys ? table_value_dims(call.node) : Shape();
  return {{.shape = call.node.op->outputs.front().is_reference ? Shape() : Shape::scalar(),
           .content_shape = content}};
}

std::vector<TensorFacts> found_shape(const ShapeCall& call) {
  return shaped(call.shape(1).concatenate(call.input(0).content_shape));
}

}  // namespace

std::vector<Kernel> table_kernels() {
  const Kernel in_both_versions[] = {
      {"HashTable", declare_table, table_facts},
      {"InitializeTable", import_entries, unknown_outputs},
      {"InitializeTableFromTextFile", import_text_file, unknown_outputs},
      {"LookupTableExport", export_entries, unknown_outputs},
      {"LookupTableFind", find_entries, found_shape},
      {"LookupTableImport", import_entries, unknown_outputs},
      {"LookupTableInsert", insert_entries, unknown_outputs},
      {"LookupTableSize", count_entries, scalar_output},
      {"MutableHashTable", declare_table, table_facts},
      {"MutableHashTableOfTensors", declare_table, table_facts},
  };
  std::vector<Kernel> kernels = {
      {"AnonymousHashTable", declare_table, table_facts},
      {"LookupTableRemoveV2", remove_entries, unknown_outputs},
      {"MutableDenseHashTableV2", declare_table, table_facts, untouched},
      {"ReadFile", read_model_file, scalar_output},
  };
  for (Kernel kernel : in_both_versions) {
    kernel.short_floats = untouched;
    kernels.push_back(kernel);
    kernel.op += "V2";
    kernels.push_back(kernel);
  }
  return kernels;
}

}  // namespace graft::stateful
