"""A client of a stack of installed nodes, over real DDS on loopback."""

import time
from contextlib import ExitStack

import pytest

PATIENCE = 90.0  # s, far more than anything takes: the computer may be busy


class Client:
    def __init__(self, node, executor, processes):
        from rclpy.action import ActionClient

        from qoed_msgs.action import Explore
        from qoed_ros import topics

        self.node, self.executor, self.processes = node, executor, processes
        self.action, self.feedback = ActionClient(node, Explore, topics.EXPLORE), []
        self.statuses = self.hear(topics.STATUS)

    def hear(self, topic):
        heard = []
        self.node.create_subscription(topic.type, topic.name, heard.append, topic.qos)
        return heard

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"The latest status is {self.statuses[-1:]}."
            self.executor.spin_once(timeout_sec=0.05)

    def wait(self, future):
        self.until(future.done)
        return future.result()

    def send(self, **fields):
        from qoed_msgs.action import Explore

        self.until(lambda: self.statuses and self.action.server_is_ready())
        self.feedback.clear()
        return self.wait(
            self.action.send_goal_async(Explore.Goal(**fields), lambda m: self.feedback.append(m.feedback))
        )

    def result(self, handle):
        answer = self.wait(handle.get_result_async())
        return answer.status, answer.result


@pytest.fixture(scope="module")
def start_stack():
    """Starts a stack on loopback that waits for goals, and gives a client of it. By default it is simulated."""
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    from qoed_ros.processes import started
    from qoed_ros.stack import Stack, confine

    with ExitStack() as cleanup:

        def start(**arguments):
            stack = Stack.of({"sim": "true", "autostart": "false", "speed": "4", **arguments})
            confine()
            context = rclpy.Context()
            rclpy.init(args=[], context=context)
            cleanup.callback(context.shutdown)
            node = rclpy.create_node("test", namespace=stack.namespace, context=context)
            cleanup.callback(node.destroy_node)
            executor = SingleThreadedExecutor(context=context)
            executor.add_node(node)
            return Client(node, executor, cleanup.enter_context(started(stack)))

        yield start
