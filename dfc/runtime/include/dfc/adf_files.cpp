// graph::run for a project's own main, with data files as under x86simulator. Sessions do not need it.
#include <adf.h>
#include <stdio.h>
#include <sys/stat.h>

#include <string>
#include <vector>

namespace {

using dfc::emu::fail;
using dfc::emu::Node;

union Word {
    float real;
    int32 whole;
};

void read_data_file(Node* plio) {
    FILE* file = fopen(plio->source, "r");
    if (!file) fail("cannot open %s", plio->source);
    auto* words = new std::vector<Word>;
    for (double value; fscanf(file, "%lf", &value) == 1;) {
        words->push_back({float(value)});
        if (plio->out[0]->nets[0]->to->integers) words->back().whole = value;
    }
    fclose(file);
    plio->host_words = reinterpret_cast<uint32_t*>(words->data());
    plio->host_count = words->size();
}

void write_data_file(Node* plio) {
    dfc::emu::Net* net = plio->in[0]->nets[0];
    const std::string path = std::string("x86simulator_output/") + plio->source;
    for (size_t slash = 0; (slash = path.find('/', slash + 1)) != path.npos;) mkdir(path.substr(0, slash).c_str(), 0777);
    FILE* file = fopen(path.c_str(), "w");
    if (!file) fail("cannot write %s", path.c_str());
    for (size_t n = 0; n < plio->host_count; ++n) {
        const Word word = reinterpret_cast<Word*>(plio->host_words)[n];
        fprintf(file, "%.9e%c", net->from->integers ? double(word.whole) : word.real, (n + 1) % (plio->plio_bits / 32) ? ' ' : '\n');
    }
    fclose(file);
}

size_t words_expected(const Node* plio) {
    const std::string path = std::string("expected/") + plio->name + ".txt";
    FILE* file = fopen(path.c_str(), "r");
    if (!file) fail("cannot open %s", path.c_str());
    size_t count = 0;
    for (char word[64]; fscanf(file, "%63s", word) == 1;) ++count;
    fclose(file);
    return count;
}

}  // namespace

adf::return_code adf::graph::run(int iterations) {
    std::vector<Node*> outputs;
    for (Node* node : dfc::emu::model().nodes) {
        if (node->role != Node::kPlio) continue;
        if (node->in.empty()) {
            read_data_file(node);
            continue;
        }
        node->host_count = words_expected(node);
        const dfc::emu::Port* from = node->in[0]->nets[0]->from;
        node->words_in_invocation = from->kind == dfc::emu::Kind::kBuffer ? from->words : node->host_count / iterations;
        node->host_words = new uint32_t[node->host_count];
        outputs.push_back(node);
    }
    dfc::emu::run_graph(iterations);
    for (Node* node : outputs) write_data_file(node);
    return ok;
}
