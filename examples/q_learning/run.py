"""Learns to hold a drifting beam on its axis, by Q-learning with one core that both acts and trains."""

import argparse

import numpy as np
import onnx

import dfc

KICKS = np.float32([-1, 0, 1])
HIDDEN, BATCH, RATE, DISCOUNT = 24, 32, 0.05, 0.9
EPISODES, STEPS = 60, 40

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
q (float[batch, 2] state) => (float[batch, 3] value) {
    z = Gemm(state, w1, b1)
    hidden = Relu(z)
    value = Gemm(hidden, w2, b2)
}"""


def q_network(rng):
    model = onnx.parser.parse_model(GRAPH)
    shapes = {"w1": ((2, HIDDEN), 1), "b1": (HIDDEN, 0.3), "w2": ((HIDDEN, 3), 0.02), "b2": (3, 0)}
    for name, (shape, spread) in shapes.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(rng.normal(0, spread, shape)), name))
    return model


def plant(states, actions):
    """The next offsets and slopes, and the rewards. Left alone, the beam drifts out to the pipe's wall."""
    slopes = np.clip(states[..., 1] + 0.05 * states[..., 0] + 0.2 * KICKS[actions], -1, 1)
    offsets = np.clip(states[..., 0] + 0.25 * slopes, -1, 1)
    return np.stack([offsets, slopes], -1, dtype=np.float32), -np.abs(offsets)


def values(session, states):
    return session.run({"state": states})["value"][:, 0]


def learn(session, states, actions):
    """One batch. An action that was not taken is labelled with its own value, so it has no error."""
    following, rewards = plant(states, actions)
    labels = values(session, states)
    labels[np.arange(len(states)), actions] = rewards + DISCOUNT * values(session, following).max(1)
    return session.train({"state": states}, {"value": labels}, RATE)


def mean_offset(session):
    """Where the greedy policy leaves the beam, from a grid of starts."""
    states = np.float32([[offset, slope] for offset in (-0.8, -0.3, 0.3, 0.8) for slope in (-0.3, 0, 0.3)])
    for _ in range(STEPS):
        states, _ = plant(states, values(session, states).argmax(1))
    return np.abs(states[:, 0]).mean()


def control(session, rng):
    """Act, remember, and train on a batch of memories after every step."""
    states, actions = np.empty((EPISODES * STEPS, 2), np.float32), np.empty(EPISODES * STEPS, int)
    for episode in range(EPISODES):
        state, exploration = np.float32(rng.uniform(-1, 1, 2)), max(1 - 2 * episode / EPISODES, 0.1)
        for now in range(episode * STEPS, (episode + 1) * STEPS):
            action = rng.integers(len(KICKS)) if rng.random() < exploration else values(session, state[None]).argmax()
            states[now], actions[now] = state, action
            state, _ = plant(state, action)
            recalled = rng.integers(now + 1, size=BATCH)
            loss = learn(session, states[recalled], actions[recalled])
        if (episode + 1) % 10 == 0:
            print(f"episode {episode + 1}  loss {loss:.4f}  offset {mean_offset(session):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["aie", "hls"], default="hls")
    options = parser.parse_args()

    rng = np.random.default_rng(0)
    design = dfc.compile(q_network(rng), target=options.target, train=True)
    with design.start() as session:
        print(f"offset before training: {mean_offset(session):.3f}")
        control(session, rng)
        print(f"offset after training: {mean_offset(session):.3f}")
    report = design.report
    cycles = report["latency_cycles"] + (BATCH - 1) * report["interval_cycles"]
    print(f"modelled batch of {BATCH}, with its update: {cycles} cycles at {report['clock_mhz']:g} MHz")


if __name__ == "__main__":
    main()
