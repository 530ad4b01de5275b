def frame_stats(x):
    return {"length": len(x), "total": x.sum(), "peak": x.max(), "peak_at": x.argmax()}
