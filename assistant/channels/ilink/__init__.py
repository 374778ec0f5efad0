"""The parts of iLink, the protocol of WeChat's bots, as Tencent's client openclaw-weixin 2.4.3 speaks it."""
