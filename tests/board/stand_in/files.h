// Arrays as raw files, for the tests' own programs.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

template <typename T = float>
std::vector<T> given(const std::string& name) {
    std::vector<T> values;
    FILE* file = std::fopen((name + ".given").c_str(), "rb");
    for (T value; std::fread(&value, sizeof value, 1, file) == 1;) values.push_back(value);
    std::fclose(file);
    return values;
}

template <typename T>
void keep(const std::string& name, const std::vector<T>& values) {
    FILE* file = std::fopen((name + ".kept").c_str(), "wb");
    std::fwrite(values.data(), sizeof(T), values.size(), file);
    std::fclose(file);
}
