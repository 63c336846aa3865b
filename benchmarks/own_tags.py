"""How well `--tags` finds a tag by its words alone, on the true scenes of labelled ads.

    python benchmarks/own_tags.py --store STORE --labels ads/labels.json

The words are those of the built-in model's tags, and their Chinese. No trained tagger takes part.
"""

import argparse
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from adsray.core.arrays import Floats
from adsray.core.results import Scene
from adsray.core.time import clips_of
from adsray.features.extractors.prompts import prompt_embedder
from adsray.features.store import Store
from adsray.labels import Tag, read_tags
from adsray.model.model import Model
from adsray.structure.described import DescribedTags
from adsray.training.config import CONFIGS
from adsray.training.dataset import Dataset, Labels

CHINESE = """
剧情 演员在一个场景中表演; 口播 一个人对着镜头说话; 产品展示 产品的特写，或者手在使用产品;
屏幕演示 手机应用、网站或游戏的界面; 动画 卡通或电脑制作的角色; 混剪 许多不同场景的快速剪辑;
文字页 文字占满画面; 片尾落版 品牌标志和广告语; 室内 在房间里或车里; 室外 在户外; 纯色背景 单色或图形背景;
人物 画面中有人; 字幕 画面上叠加了文字; 食品饮料 吃的或喝的东西; 车辆 汽车、卡车或其他交通工具;
动物 宠物或野生动物
"""
THINGS = ("food_drink", "vehicle", "animal")


def average_precision(scores: Floats, truth: Floats) -> float:
    ranked = truth[np.argsort(-scores)]
    return (ranked.cumsum() / np.arange(1, len(ranked) + 1))[ranked].mean()


def f1(said: Floats, truth: Floats) -> float:
    return 2 * (said & truth).sum() / (said.sum() + truth.sum())


def logistic_fit(likeness: Floats, truth: Floats) -> Floats:
    def loss(line: Floats) -> float:
        logits = line[0] * likeness + line[1]
        return (np.logaddexp(0, logits) - truth * logits).mean()

    return minimize(loss, [1, 0]).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("--store", "--labels"):
        parser.add_argument(option, required=True)
    arguments = parser.parse_args()
    model, store, labels = Model.load(), Store(arguments.store), Labels.read(arguments.labels)
    ads = Dataset.load(labels, store, store.videos(), model.recipe, skip_missing=False).ads
    scenes = [(ads[video].picture, scene) for video, each in labels.scenes.items() for scene in each]
    english = read_tags(CONFIGS / "built_in" / "tags.txt")
    chinese = [Tag(*words.split()) for words in CHINESE.split(";")]
    truth = np.array([[tag.name in scene.tags for tag in english] for _, scene in scenes])
    things = [column for column, tag in enumerate(english) if tag.name in THINGS]

    print(
        f"By chance, AP is {truth.mean():.2f}, and {truth[:, things].mean():.2f} for {', '.join(THINGS)}.\n"
    )
    print("| words | AP | F1 | AP of things | F1 of things | best slope, offset |\n|---|---|---|---|---|---|")
    for language, described in (("English", english), ("Chinese", chinese)):
        for given, tags in (("and descriptions", described), ("alone", [Tag(tag.name) for tag in described])):
            own = DescribedTags.of(tags, prompt_embedder(model.recipe), model.structure.usual_picture)
            likeness, scores = [], []
            for picture, labelled in scenes:
                likeness.append(own.likeness(picture[clips_of(labelled.span, len(picture))]))
                scene = own.added_to(Scene(**labelled.span._asdict(), confidence=1, tags=[]), picture)
                scores.append([{tag.name: tag.score for tag in scene.tags}[name] for name in own.names])
            columns = list(zip(np.array(scores).T, truth.T, strict=True))
            cells = [
                f"{fmean(measure(*columns[column]) for column in among):.2f}"
                for among in (range(len(tags)), things)
                for measure in (average_precision, lambda scores, truth: f1(scores >= 0.5, truth))
            ]
            fit = logistic_fit(np.array(likeness), truth).round(2)
            print(f"| {language} names {given} | {' | '.join(cells)} | {fit} |")


if __name__ == "__main__":
    main()
