"""Three more right answers to each exercise: with loops, with other tools of NumPy's, and with other algebra."""

import ast

SOURCES = """
def standardise(U, reference):
    X = np.zeros(U.shape)
    for k in range(U.shape[1]):
        if reference[:, k].std() > 0:
            X[:, k] = (U[:, k] - np.mean(reference[:, k])) / np.std(reference[:, k], ddof=1)
    return X
def standardise(U, reference):
    s = np.sqrt(np.var(reference, axis=0, ddof=1, keepdims=True))
    s[s == 0] = np.inf
    return (U - reference.mean(axis=0, keepdims=True)) / s
def standardise(U, reference):
    n = len(reference)
    mean = sum(reference) / n
    s = (sum((reference - mean) ** 2) / (n - 1)) ** 0.5
    return np.divide(U - mean, s, out=np.zeros_like(U), where=s > 0)

def start_weights(inputs, hidden, seed):
    random = r.Random(seed)
    W = np.array([random.rnorm(hidden, sd=0.1) for k in range(inputs)])
    return [W, np.array([0] * hidden), random.rnorm(hidden, sd=0.1), 0]
def start_weights(inputs, hidden, seed):
    draws = r.Random(seed).rnorm((inputs + 1) * hidden, sd=0.1).reshape(-1, hidden)
    return draws[:-1], np.zeros_like(draws[-1]), draws[-1], np.zeros(())
def start_weights(inputs, hidden, seed):
    draws = r.Random(seed).rnorm(inputs * hidden + hidden) / 10
    return np.reshape(draws[:-hidden], (inputs, hidden)), np.zeros(hidden), draws[-hidden:], np.float64(0)

def sigmoid(z):
    return np.array([1 / (1 + np.exp(-value)) for value in z.flat]).reshape(z.shape)
def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))
def sigmoid(z):
    return 1 / (1 + np.e**-z)

def forward(X, W, b, v, c):
    h = np.array([sigmoid(row @ W + b) for row in X])
    return [h, sigmoid(np.dot(h, v) + c)]
def forward(X, W, b, v, c):
    h = sigmoid(np.einsum("ik,kj->ij", X, W) + b[np.newaxis])
    return h, sigmoid((h * v).sum(axis=-1) + c)
def forward(X, W, b, v, c):
    h = 1 / (1 + np.exp(-(W.T @ X.T).T - b))
    return h, 1 / (1 + np.exp(-c - v @ h.T))

def loss(y, p):
    total = 0
    for label, chance in zip(y, p):
        chance = min(max(chance, 1e-8), 1 - 1e-8)
        total -= np.log(chance if label else 1 - chance)
    return float(total / len(y))
def loss(y, p):
    return -np.log(np.where(y == 1, p, 1 - p).clip(1e-8, 1 - 1e-8)).mean(axis=-1)
def loss(y, p):
    p = p.clip(1e-8, 1 - 1e-8)
    return np.array(-(y @ np.log(p) + (1 - y) @ np.log1p(-p)) / y.size)

def deltas(y, h, p, v):
    hidden_delta = np.zeros(h.shape)
    for j in range(len(v)):
        hidden_delta[:, j] = (p - y) * v[j] * h[:, j] * (1 - h[:, j])
    return hidden_delta, p - y
def deltas(y, h, p, v):
    return [(p - y)[:, None] * v[None, :] * (h - h**2), p - y]
def deltas(y, h, p, v):
    delta = -(y - p)
    return delta.reshape(-1, 1) @ v.reshape(1, -1) * h * (1 - h), delta

def gradients(X, h, hidden_delta, delta):
    n = X.shape[0]
    dW = sum(np.outer(X[i], hidden_delta[i]) for i in range(n)) / n
    return [dW, sum(hidden_delta) / n, sum(h[i] * delta[i] for i in range(n)) / n, float(sum(delta)) / n]
def gradients(X, h, hidden_delta, delta):
    dW = (X[:, :, None] * hidden_delta[:, None, :]).mean(axis=0)
    return dW, hidden_delta.mean(axis=0), (h.T * delta).mean(axis=1), delta.mean(axis=-1)
def gradients(X, h, hidden_delta, delta):
    shares = np.full(len(delta), 1 / len(delta))
    return (X.T * shares) @ hidden_delta, shares @ hidden_delta, (shares * delta) @ h, shares @ delta

def update(weights, g, learning_rate):
    new = []
    for w, gradient in zip(weights, g):
        new.append(w - gradient * learning_rate)
    return new
def update(weights, g, learning_rate):
    new = [np.array(w, float) for w in weights]
    for w, gradient in zip(new, g):
        w -= learning_rate * gradient
    return new
def update(weights, g, learning_rate):
    W, b, v, c = weights
    dW, db, dv, dc = g
    return W - learning_rate * dW, b - learning_rate * db, v - learning_rate * dv, c - learning_rate * dc

def train(X, y, weights, learning_rate, epochs):
    W, b, v, c = weights
    losses = []
    while len(losses) < epochs:
        h, p = forward(X, W, b, v, c)
        hidden_delta, delta = deltas(y, h, p, v)
        dW, db, dv, dc = gradients(X, h, hidden_delta, delta)
        W, b, v, c = update([W, b, v, c], [dW, db, dv, dc], learning_rate)
        losses += [loss(y, p)]
    return (W, b, v, c), losses
def train(X, y, weights, learning_rate, epochs):
    losses = np.zeros(epochs)
    for epoch in range(epochs):
        h, p = forward(X, *weights)
        losses[epoch] = loss(y=y, p=p)
        g = gradients(X, h, *deltas(y, h, p, v=weights[2]))
        weights = update(weights=weights, g=g, learning_rate=learning_rate)
    return weights, losses
def train(X, y, weights, learning_rate, epochs):
    if epochs == 0:
        return weights, []
    h, p = forward(X, *weights)
    moved = [w - learning_rate * g for w, g in zip(weights, gradients(X, h, *deltas(y, h, p, weights[2])))]
    last, later = train(X, y, moved, learning_rate, epochs - 1)
    return last, [loss(y, p), *later]

def perceptron_pass(X, t, w, learning_rate):
    o = np.array([np.sign(row @ w) for row in X])
    new = w.copy()
    for i in range(len(X)):
        new += learning_rate * (t[i] - o[i]) * X[i]
    return new, o
def perceptron_pass(X, t, w, learning_rate):
    z = np.dot(X, w)
    o = (z > 0).astype(int) - (z < 0)
    return [w + learning_rate * np.dot(t - o, X), o]
def perceptron_pass(X, t, w, learning_rate):
    o = np.sign((X * w).sum(axis=1))
    return w - learning_rate * ((o - t)[:, None] * X).sum(axis=0), o

def should_stop(errors, tolerance):
    if not errors or len(errors) < 2:
        return False
    if errors[len(errors) - 2] - errors[len(errors) - 1] > tolerance:
        return False
    return True
def should_stop(errors, tolerance):
    return -np.diff(errors)[-1] <= tolerance
def should_stop(errors, tolerance):
    before, now = errors[-2:]
    return bool(now >= before - tolerance)

def deviance(y, p):
    return sum(-2 * np.log(chance if label else 1 - chance) for label, chance in zip(y, p))
def deviance(y, p):
    return float(-2 * np.log(np.where(y == 1, p, 1 - p)).sum(axis=-1))
def deviance(y, p):
    return -2 * (y @ np.log(p) + (1 - y) @ np.log1p(-p))

def reweighted_step(X, y, z):
    rows, aims = [], []
    for x, label, sum_, p in zip(X, y, z, sigmoid(z)):
        q = p * (1 - p)
        rows.append(q**0.5 * x)
        aims.append(q**0.5 * (sum_ + (label - p) / q))
    w, *_ = np.linalg.lstsq(np.array(rows), np.array(aims), rcond=None)
    return w
def reweighted_step(X, y, z):
    p = 1 / (1 + np.exp(-z.clip(-30, 30)))
    root = np.sqrt(p - p**2)
    return np.linalg.pinv((X.T * root).T) @ (root * z + (y - p) / root)
def reweighted_step(X, y, z):
    p = sigmoid(z)
    q = p * (1 - p)
    return np.linalg.solve((X.T * q) @ X, X.T @ (q * z + y - p))

def predict(X, W, b, v, c, f):
    h = np.zeros((len(X), len(b)))
    for j in range(len(b)):
        h[:, j] = f(X @ W[:, j] + b[j])
    return [h, c + np.dot(h, v)]
def predict(X, W, b, v, c, f):
    h = f(np.einsum("ik,kj->ij", X, W) + b)
    return h, (h * v).sum(axis=1) + c
def predict(X, W, b, v, c, f):
    h = f(np.column_stack([np.ones(len(X)), X]) @ np.vstack([b, W]))
    return h, v @ h.T + c

def error(o, y):
    return sum((output - target) ** 2 for output, target in zip(o, y)) / 2
def error(o, y):
    return 0.5 * np.square(y - o).sum(axis=-1)
def error(o, y):
    return float((o - y) @ (o - y)) / 2

def gradient(X, y, h, o, v, slopes):
    dW, db = np.zeros((X.shape[1], len(v))), np.zeros(len(v))
    for j in range(len(v)):
        passed_back = (o - y) * v[j] * slopes[:, j]
        dW[:, j], db[j] = passed_back @ X, sum(passed_back)
    return [dW, db, (o - y) @ h, float(sum(o - y))]
def gradient(X, y, h, o, v, slopes):
    hidden_delta = np.einsum("i,j,ij->ij", o - y, v, slopes)
    return np.dot(X.T, hidden_delta), np.sum(hidden_delta, 0), np.dot(h.T, o - y), np.array(np.sum(o - y))
def gradient(X, y, h, o, v, slopes):
    delta = o - y
    return (X.T * delta) @ slopes * v, delta @ slopes * v, delta @ h, delta.sum(axis=-1)

def rprop_step(w, g, step, m):
    w, step, m = w.copy(), step.copy(), m.copy()
    for k in range(len(w)):
        if g[k] * m[k] < 0:
            w[k] += m[k] * step[k]
            step[k] = max(step[k] / 2, 1e-10)
            m[k] = 0
            continue
        if g[k] * m[k] > 0:
            step[k] = min(1.2 * step[k], 0.1)
        m[k] = np.sign(g[k])
        w[k] -= m[k] * step[k]
    return w, step, m
def rprop_step(w, g, step, m):
    same, flipped = g * m > 0, g * m < 0
    new = np.select([same, flipped], [1.2 * step, step / 2], step).clip(1e-10, 0.1)
    return [np.where(flipped, w + m * step, w - np.sign(g) * new), new, np.sign(g).astype(int) * ~flipped]
def rprop_step(w, g, step, m):
    new, sign = step.copy(), np.sign(g)
    new[sign * m == 1] = np.minimum(new[sign * m == 1] * 1.2, 0.1)
    new[sign * m == -1] = np.maximum(new[sign * m == -1] * 0.5, 1e-10)
    return w - sign * np.maximum(step, new), new, sign * (sign * m != -1)
"""
RIGHT_WAYS = {}
for function in ast.parse(SOURCES).body:
    RIGHT_WAYS.setdefault(function.name, []).append(ast.unparse(function))
