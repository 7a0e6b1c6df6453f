// Drives an ADF graph through its PLIOs and run-time parameters.
#pragma once

#include <adf.h>

#include "host.h"

namespace dfc::emu {

class AieHost : public Host {
public:
    explicit AieHost(adf::graph& graph) : graph_(graph) { graph.init(); }

    template <bool INWARD>
    void add(adf::plio<INWARD>& plio, size_t words) {
        plio.node->words_in_invocation = words;
        (INWARD ? inputs_ : outputs_).push_back(plio.node);
        (INWARD ? input_words_ : output_words_).push_back(words);
    }

    // Each kernel gets the commands on its first input.
    void add_service(adf::input_plio& commands, adf::output_plio& replies) {
        inputs_.push_back(commands.node);
        outputs_.push_back(replies.node);
        for (Node* node = replies.node; node != commands.node; node = node->in[0]->nets[0]->from->node) {
            node->in[0]->nets[0]->from->counted = false;
        }
    }

    void add_slot(adf::input_port& port, size_t words, adf::input_port* version) {
        slots_.push_back({&port, version});
        slot_words_.push_back(words);
    }

private:
    struct Slot {
        adf::input_port *port, *version;
    };

    adf::graph& graph_;
    List<Node*> inputs_, outputs_;
    List<Slot> slots_;
    int32 version_ = 1;

    static void lend(const List<Node*>& plios, List<Words>& words) {
        for (size_t n = 0; n < plios.size(); ++n) {
            plios[n]->host_words = words[n].begin();
            plios[n]->host_count = words[n].size();
        }
    }

    void step(int count, List<Words>& inputs, List<Words>& outputs) override {
        lend(inputs_, inputs);
        lend(outputs_, outputs);
        run_graph(count);
    }

    void call(List<Words>& inputs, List<Words>& outputs) override {
        for (size_t n = 0; n < outputs.size(); ++n) {
            const Port* from = outputs_[n]->in[0]->nets[0]->from;
            outputs_[n]->words_in_invocation = from->kind == Kind::kBuffer ? from->words : outputs[n].size();
        }
        step(1, inputs, outputs);
    }

    void load(int slot, const Words& words) override {
        graph_.update(*slots_[slot].port, reinterpret_cast<const float*>(words.begin()), words.size());
        if (slots_[slot].version) graph_.update(*slots_[slot].version, ++version_);
    }
};

}  // namespace dfc::emu
