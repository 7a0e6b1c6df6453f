// Serves a Python session over standard input and output.
#pragma once

#include "list.h"

namespace dfc::emu {

class Host {
public:
    using Words = List<uint32_t>;

    int serve();

protected:
    // The words of each port in an invocation, and of each slot.
    List<size_t> input_words_, output_words_, slot_words_;

    virtual void step(int count, List<Words>& inputs, List<Words>& outputs) = 0;
    virtual void load(int slot, const Words& words) = 0;
    // One command of a design that trains. The last input starts with it, and the last output takes the reply.
    virtual void call(List<Words>&, List<Words>&) { fail("this design does not train"); }
};

// While false, `record` drops its counts: loading params is not a step.
extern bool recording;

}  // namespace dfc::emu
