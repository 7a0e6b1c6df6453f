#pragma once

#include <stdlib.h>
#include <string.h>

#include <initializer_list>

#include "fibres.h"

namespace dfc::emu {

inline __attribute__((noinline)) void* resized(void* items, size_t old_bytes, size_t bytes) {
    if (!(items = realloc(items, bytes + 1))) fail("no memory for %zu bytes", bytes);
    if (bytes > old_bytes) memset(static_cast<char*>(items) + old_bytes, 0, bytes - old_bytes);
    return items;
}

// Plain values that live as long as the program. A std::vector of each type would double the time to build the emulator.
template <typename T>
class List {
public:
    List() = default;
    List(const List&) = delete;

    void operator=(std::initializer_list<T> values) {
        size_ = 0;
        for (const T& value : values) push_back(value);
    }
    void push_back(T value) {
        resize(size_ + 1);
        items_[size_ - 1] = value;
    }
    // New items are all zero bits.
    void resize(size_t size) {
        items_ = static_cast<T*>(resized(items_, size_ * sizeof(T), size * sizeof(T)));
        size_ = size;
    }

    size_t size() const { return size_; }
    bool empty() const { return !size_; }
    T* begin() const { return items_; }
    T* end() const { return items_ + size_; }
    T& back() const { return items_[size_ - 1]; }
    T& operator[](size_t index) const { return items_[index]; }

private:
    T* items_ = nullptr;
    size_t size_ = 0;
};

}  // namespace dfc::emu
